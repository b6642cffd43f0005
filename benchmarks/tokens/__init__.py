"""Everyday tasks through Jade and through a shell, counted in tokens. docs/tokens.md has the method."""
