"""JavaScript and TypeScript programs, under Node's own inspector."""

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.languages.node.interpreter import node_command
from jade_mcp.runtime.adapter import DebugAdapter
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.running import Invocation, Log
from jade_mcp.runtime.target import Program, Target

_JAVASCRIPT = (".js", ".mjs", ".cjs")
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")


class NodeAdapter(DebugAdapter):
    """Runs a script with Node, through a loader if it is TypeScript."""

    name = "node"
    languages = ("javascript", "typescript", "tsx")
    file_kinds = "JavaScript, TypeScript"
    library_folders = ("vendor", "node_modules")
    chatter = "Debugger (listening|attached|ending)|For help, see: |Waiting for the debugger to disconnect"

    def debugger_name(self, bench: Workbench) -> str:
        if not bench.programs.find("node"):
            raise Unavailable("node is not installed", "install Node.js")
        return "node inspector"

    def target(self, bench: Workbench, program: Program) -> Target | None:
        if program.file.suffix not in _JAVASCRIPT + _TYPESCRIPT:
            return None
        node = node_command(bench, program.folder, typescript=program.file.suffix in _TYPESCRIPT)
        return program.started_by(self.name, [*node, str(program.file)], bench, f"node {program.path}")

    def with_debug_port(self, target: Target, address: str, held: bool) -> Invocation:
        return target.with_options([f"--inspect-brk={address}" if held else f"--inspect={address}"])

    def attach(self, bench: Workbench, port: int, log: Log, in_tests: bool) -> Debugger:
        # It brings the WebSocket library, which is slow to import.
        from jade_mcp.languages.node.inspector import Inspector

        return Inspector(port, log, in_tests)

    def as_boolean(self, condition: str) -> str:
        return f"!!({condition}\n)"


ADAPTER = NodeAdapter()
