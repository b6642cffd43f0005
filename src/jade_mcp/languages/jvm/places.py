"""Where the JDK and Coursier keep programs."""

from jade_mcp.workspace.workspace import ToolchainFolders

FOLDERS = ToolchainFolders(
    home_variables=("JAVA_HOME",), usual=("~/.local/share/coursier/bin", "~/Library/Application Support/Coursier/bin")
)
