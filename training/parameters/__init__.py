"""Trains the weights that find custom parameters."""
