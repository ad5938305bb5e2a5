"""Who may call the service: keys, the sessions and links that are made with them, and the guard."""
