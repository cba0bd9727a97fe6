"""Finds what no delivery told of, and deletes what has been kept long enough."""
