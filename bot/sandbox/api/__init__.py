"""The REST API, version 2022-11-28."""
