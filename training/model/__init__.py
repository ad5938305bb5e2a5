"""Trains the model that finds requests, promises, references, preferences and names."""
