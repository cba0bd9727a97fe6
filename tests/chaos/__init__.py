"""The kill test. Run `python -m tests.chaos --help`."""
