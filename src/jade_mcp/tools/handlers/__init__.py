"""One module per tool or small family. Each lists its tools in `TOOLS`."""
