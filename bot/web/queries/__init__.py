"""Loads what a page shows, less what the visitor may not read."""
