"""Where Node's package managers keep programs."""

from jade_mcp.workspace.workspace import ToolchainFolders

FOLDERS = ToolchainFolders(
    in_project=("node_modules/.bin",), usual=("~/.bun/bin", "~/.volta/bin"), never_source=("node_modules/",)
)
