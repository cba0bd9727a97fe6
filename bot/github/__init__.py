"""All GitHub I/O."""
