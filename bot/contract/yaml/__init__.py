"""YAML as people type it, and contracts written in it."""
