"""Whether a commit may deploy to an environment."""
