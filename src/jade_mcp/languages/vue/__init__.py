"""Vue components."""
