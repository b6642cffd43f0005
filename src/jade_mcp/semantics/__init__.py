"""The language-server pool."""
