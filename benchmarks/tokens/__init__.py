"""Everyday tasks through Jade and through a shell, counted in tokens. docs/performance.md has the method."""
