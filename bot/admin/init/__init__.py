"""Works out the starter files for a repository."""
