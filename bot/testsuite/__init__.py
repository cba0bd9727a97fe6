"""What a change does to the tests: read from its diff, from the reports of CI, and from running them."""
