"""Memory and state for customer-service agents."""
