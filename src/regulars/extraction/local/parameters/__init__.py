"""Custom parameters: found from their description alone, or as a business's own examples teach."""
