"""Fetches, saves and publishes for the decision on a deploy."""
