"""Text to declarations, imports and syntax errors. No I/O."""
