"""What a conversation says: secrets are removed, an extractor proposes, and one check decides."""
