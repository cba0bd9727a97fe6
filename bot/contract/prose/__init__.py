"""Terms in running text. This package is frozen: it may suggest, and does not grow."""
