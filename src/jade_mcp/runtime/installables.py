"""The debuggers that `jade-mcp install` lists. Python's is bundled, and Node and the JDK bring their own."""

from jade_mcp.semantics.family import Installable, Installer

_DELVE = "github.com/go-delve/delve/cmd/dlv@latest"

INSTALLABLES = (
    Installable(
        key="delve",
        kind="debugger",
        name="Delve",
        serves=("go",),
        program="dlv",
        installer=Installer((("go", "install", _DELVE),), manual=f"install Go, then run: go install {_DELVE}"),
        version=(("version",), "Delve"),
    ),
    Installable(
        key="lldb-dap",
        kind="debugger",
        name="lldb-dap",
        serves=("rust", "c", "cpp"),
        program="lldb-dap",
        installer=Installer(
            manual="install LLDB 18 or newer (the package lldb in conda-forge and most distributions) "
            "and put lldb-dap on PATH",
            note="gdb 16 or newer serves as well, and is preferred where both are installed",
        ),
    ),
)
