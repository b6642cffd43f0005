"""Changes the parameters of a function, with its calls and its overrides."""
