"""What is due, and what paces it."""
