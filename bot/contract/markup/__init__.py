"""Markdown and HTML, taken apart into lines, blocks and labelled entries."""
