"""Programs that run in a test runner or formatter, and write results as JSON lines. They import nothing of Jade."""
