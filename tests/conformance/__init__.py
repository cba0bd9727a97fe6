"""Checks what the App and the sandbox say to each other against GitHub's OpenAPI descriptions."""
