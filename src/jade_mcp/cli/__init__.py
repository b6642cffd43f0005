"""Arguments to commands."""
