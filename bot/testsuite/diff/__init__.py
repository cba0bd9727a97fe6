"""Reads a diff for what it does to the tests. `review` is the way in, and `flags` holds what comes out."""
