"""Compares the verdicts of Jade with those of a project's own test command."""
