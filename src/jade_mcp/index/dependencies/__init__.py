"""The sources of what the project depends on, read-only, at the version that it uses."""
