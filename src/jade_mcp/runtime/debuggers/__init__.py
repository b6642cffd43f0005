"""Real debuggers behind one interface."""
