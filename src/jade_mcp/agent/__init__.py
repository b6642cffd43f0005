"""`jade-mcp agent`: a loop that lets a model of the user's own choice call Jade's tools."""

# Each word that a user may give, and what the server is sent for it.
REASONING_LEVELS = {
    "default": "",
    "off": "none",
    **{level: level for level in ("none", "minimal", "low", "medium", "high", "xhigh")},
}
