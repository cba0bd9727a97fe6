"""Contracts in `Key: value` lines and Markdown sections."""
