"""What `init` concludes from a repository's files, and `doctor` from GitHub's answers. No I/O."""
