"""How each value is read, whatever the notation, and the drafts that they are written into."""
