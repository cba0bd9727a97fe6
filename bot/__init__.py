"""Checkpoint: a merge gate that holds coding agents to their word."""
