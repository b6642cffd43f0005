"""Where Go keeps programs."""

from jade_mcp.workspace.workspace import ToolchainFolders

FOLDERS = ToolchainFolders(home_variables=("GOPATH",), usual=("~/go/bin", "/usr/local/go/bin"))
