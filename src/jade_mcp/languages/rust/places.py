"""Where Cargo keeps programs."""

from jade_mcp.workspace.workspace import ToolchainFolders

FOLDERS = ToolchainFolders(home_variables=("CARGO_HOME",), usual=("~/.cargo/bin",))
