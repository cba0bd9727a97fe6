"""Reconciling one subject at a time, and scheduling that work."""
