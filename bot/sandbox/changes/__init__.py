"""What GitHub does when something happens: the change of state, and the webhooks that announce it."""
