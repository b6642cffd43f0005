"""Svelte components."""
