"""Takes deliveries in, and runs each subject's job when it is due."""
