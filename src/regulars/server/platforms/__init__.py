"""Memory for agents that run on a hosted voice platform, through that platform's webhooks."""
