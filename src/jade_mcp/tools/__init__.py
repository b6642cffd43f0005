"""The tools, and what they all share. Knows nothing of MCP."""
