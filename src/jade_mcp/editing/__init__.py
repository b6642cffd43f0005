"""Plan, verify and commit edits, and report their consequences."""
