"""Conversations coming in, finished or live."""
