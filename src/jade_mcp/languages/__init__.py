"""One folder for each language, which holds all that Jade knows of it."""
