"""One module per language, mostly data."""
