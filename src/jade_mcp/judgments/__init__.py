"""Bounded questions to a model of the user's choice. Nothing imports this package without `--judge`."""
