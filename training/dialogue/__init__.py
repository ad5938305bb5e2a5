"""Trains the local extractor's name tagger and dialogue-act classifier."""
