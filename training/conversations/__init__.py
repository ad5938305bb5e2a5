"""Whole conversations, labelled with their requests, promises, references and names."""
