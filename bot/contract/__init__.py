"""Text to values: contracts, evidence, policy, commands and path patterns. Pure."""
