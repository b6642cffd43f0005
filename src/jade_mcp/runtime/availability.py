"""Which debugger serves each language, and how to get one that is missing."""

import re
from pathlib import Path

from jade_mcp.errors import Unavailable
from jade_mcp.languages.java.fastpath.jdk import Jdk
from jade_mcp.platform.process import Children
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.workspace import Workspace

_FIRST_GDB_THAT_WILL_DO = 16


class InstalledDebuggers:
    def __init__(self, workspace: Workspace, children: Children, programs: Programs) -> None:
        self._workspace = workspace
        self._children = children
        self._programs = programs

    def describe(self, language_name: str) -> str:
        """A few words for `capabilities`; empty for a language that has no debugger."""
        try:
            match language_name.lower():
                case "python":
                    return "debugpy"
                case "javascript" | "typescript" | "tsx":
                    return "node inspector" if self._programs.find("node") else "none (install Node.js)"
                case "java":
                    Jdk.find(self._programs.environment())
                    return "JDI"
                case "go":
                    return self.delve().name
                case "rust" | "c" | "cpp" | "c++":
                    return self.native().name
        except Unavailable as missing:
            return f"none ({str(missing.steps[0]).removeprefix('Run ').rstrip('.')})"
        return ""

    def delve(self) -> Path:
        if found := self._programs.find("dlv"):
            return found
        raise Unavailable(
            "unavailable: Go's debugger, Delve, is not installed", "Run `jade-mcp install --servers delve`."
        )

    def native(self) -> Path:
        """gdb first, as it evaluates Rust's own syntax."""
        for gdb in self._programs.candidates("gdb"):
            said = self._children.run([gdb, "--version"], cwd=self._workspace.root, timeout=20).stdout
            version = re.search(rb" (\d+)\.\d+\S*$", said.partition(b"\n")[0])
            if version and int(version[1]) >= _FIRST_GDB_THAT_WILL_DO:
                return gdb
        if found := self._programs.find("lldb-dap"):
            return found
        raise Unavailable(
            f"unavailable: neither lldb-dap nor gdb {_FIRST_GDB_THAT_WILL_DO} or newer is installed",
            "Install the package lldb, and put lldb-dap on PATH.",
        )
