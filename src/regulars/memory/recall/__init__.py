"""What an agent is told: the context, and the instructions that use it."""
