"""What a GitHub Actions workflow file says will run. No I/O."""
