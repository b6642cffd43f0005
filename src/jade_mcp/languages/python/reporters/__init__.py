"""Programs that are loaded into a test runner to write its results as JSON lines. They import nothing of Jade."""
