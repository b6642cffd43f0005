"""Structural patterns, on ast-grep. The server imports only `model`: the rest runs in a process of its own."""
