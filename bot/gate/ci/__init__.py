"""Which checks count, and how each one stands."""
