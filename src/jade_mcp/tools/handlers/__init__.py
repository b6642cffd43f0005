"""One module per tool or small family. A tool is a function marked with `@tool`."""
