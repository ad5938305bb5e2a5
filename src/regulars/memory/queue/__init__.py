"""Transcripts that wait to be extracted, and the worker that takes them."""
