"""What people, agents and CI do on GitHub. Each action changes state, delivers its webhooks and settles."""
