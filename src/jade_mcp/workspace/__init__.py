"""The user's files: paths, listing, decoding, the journal, config and git."""
