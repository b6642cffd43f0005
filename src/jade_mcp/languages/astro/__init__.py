"""Astro components."""
