"""Contracts and evidence in `Key: value` lines and Markdown sections."""
