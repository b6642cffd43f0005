"""Discover commands, run them as jobs, and read their output."""
