"""Asks a project's own compiler or tests whether Jade's replies to renames and moves were true."""
