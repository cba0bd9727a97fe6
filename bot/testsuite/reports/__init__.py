"""Reads what a test runner wrote. `reader` takes one report, and `artifact` a zip of them."""
