"""The tables, and the statements that differ between databases."""
