"""What an admin does beside the running server: diagnose, set up, back up and export."""
