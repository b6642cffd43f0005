"""All that knows the operating system: children, deadlines, locks, watching and paths."""
