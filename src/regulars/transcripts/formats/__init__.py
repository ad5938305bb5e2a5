"""A reader for each format. Each turns what it is given into drafts, and knows nothing of files."""
