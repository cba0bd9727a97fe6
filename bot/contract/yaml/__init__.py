"""Contracts and evidence in YAML."""
