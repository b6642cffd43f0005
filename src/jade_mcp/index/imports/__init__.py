"""Which file imports which."""

from jade_mcp.index.imports.graph import ImportGraph

__all__ = ["ImportGraph"]
