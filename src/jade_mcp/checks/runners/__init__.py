"""One module per test runner: how to scope a run, and how to read what it reports."""
