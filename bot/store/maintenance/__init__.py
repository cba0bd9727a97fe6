"""Work on whole tables: copying them, and deleting what is old."""
