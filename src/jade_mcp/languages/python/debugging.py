"""Python programs, under the debugpy that comes with Jade."""

import ast
import importlib.util
import re
from dataclasses import replace
from pathlib import Path

from jade_mcp import limits
from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.languages.python.places import project_interpreter
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.adapter import DebugAdapter, Statements
from jade_mcp.runtime.debuggers.dap import DapDebugger, Dialect, over_port
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.debuggers.processes import ProcessFamily
from jade_mcp.runtime.debuggers.wire import Json
from jade_mcp.runtime.running import Invocation, Log
from jade_mcp.runtime.target import Program, Target
from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.source import Source

_MODULE = re.compile(r"-m +([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)")
_CONTROL_FLOW = re.compile(r"(SystemExit|GeneratorExit|Stop(Async)?Iteration|(\w+\.)*(Skipped|SkipTest|XFailed))\b")
_AFTER_IMPORTS = """\
import runpy, sys, {modules}
sys.path[:] = filter(None, sys.path)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
# Asking for the stack of a thread that is blocked takes debugpy half a second, so only those that it holds are named.
_HELD_THREADS = """'|%s|' % '|'.join(
    thread.name
    for tops in [__import__('sys')._current_frames()]
    for thread in __import__('threading').enumerate()
    if thread.ident in tops and any(
        frame.f_code.co_name == 'do_wait_suspend'
        for frame, _ in __import__('traceback').walk_stack(tops[thread.ident])
    )
)"""


def _held_threads(debugger: Debugger, stopped: int) -> list[int]:
    threads = debugger.threads()
    if len(threads) < 2 or not (frames := debugger.stack(stopped)):
        return []
    held = debugger.evaluate(frames[0], _HELD_THREADS).value
    return [number for number, name in threads.items() if f"|{name}|" in held]


_DEBUGPY = Dialect(
    "attach",
    {
        "justMyCode": True,
        "rules": [{"path": f"{Path(__file__).with_name('reporters')}/**", "include": False}],
        "variablePresentation": {"special": "hide", "function": "hide", "class": "hide", "protected": "inline"},
    },
    exception_filters=["userUnhandled"],
    bystanders=_held_threads,
    refusals={"excluded by filters": "the debugger skips installed packages"},
    padding=r"(?s)\(note: full exception.*",
    hidden_members=("len()",),
    # pytest's rewritten asserts keep their parts in variables of their own.
    hidden_locals=r"@py_|[^=]*=<(module '|function |class ')",
    opaque_values=r"<(?:[\w<>]+\.)*(?P<kind>\w+) object at 0x\w+>",
    child_event="debugpyAttach",
)


class _PythonStatements(Statements):
    def has_code(self, line: str) -> bool:
        return bool(line.partition("#")[0].strip())

    def first_statement(self, source: Source, function: Declaration) -> int:
        """The `def` line runs when the function is defined, not when it is called."""
        try:
            nodes = ast.walk(ast.parse(source.text))
        except (SyntaxError, ValueError):
            return min(function.line + 1, function.last_line)
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno == function.line:
                body = node.body if ast.get_docstring(node) is None else node.body[1:]
                return next((each.lineno for each in body if not isinstance(each, ast.Global | ast.Nonlocal)), 0)
        return 0


class PythonAdapter(DebugAdapter):
    """Runs a file, or `-m` and a module, with the project's own interpreter."""

    name = "python"
    languages = ("python",)
    file_kinds = "Python"
    library_folders = ("vendor", "site-packages", "dist-packages")
    statements = _PythonStatements()

    def debugger_name(self, bench: Workbench) -> str:
        return "debugpy"

    def locate(self, bench: Workbench, name: str) -> str | None:
        return "" if _MODULE.fullmatch(name) else None

    def target(self, bench: Workbench, program: Program) -> Target | None:
        module = _MODULE.fullmatch(program.written)
        if not module and program.file.suffix != ".py":
            return None
        python = project_interpreter(bench.programs, program.folder)
        if not python:
            raise Unavailable("no Python interpreter was found")
        words = ["-m", module[1]] if module else [str(program.file)]
        return program.started_by(self.name, [str(python), *words], bench, f"python {program.path or program.written}")

    def with_debug_port(self, target: Target, address: str, held: bool) -> Invocation:
        # Run as a folder, debugpy needs nothing installed in the project's interpreter.
        spec = importlib.util.find_spec("debugpy")
        if not (spec and spec.origin):
            raise Unavailable("unavailable: debugpy is missing from Jade's installation", "Reinstall jade-mcp.")
        options = ["-Xfrozen_modules=off"]
        if target.preload:
            options += ["-c", _AFTER_IMPORTS.format(modules=", ".join(target.preload))]
        options += [str(Path(spec.origin).parent), "--listen", address]
        # A child waits for its debugger, so children are followed only where one is there from the start.
        options += ["--wait-for-client"] if held else ["--configure-subProcess", "False"]
        return target.with_options(options, {"PYDEVD_DISABLE_FILE_VALIDATION": "1"})

    def attach(self, bench: Workbench, port: int, log: Log, in_tests: bool) -> Debugger:
        def connect(child: Json) -> DapDebugger:
            dialect = replace(_DEBUGPY, arguments=child)
            return DapDebugger(over_port(port), dialect, log, Deadline(limits.DEBUGGER_REPLY_SECONDS))

        return ProcessFamily(DapDebugger(over_port(port), _DEBUGPY, log, bench.deadline), connect)

    def as_boolean(self, condition: str) -> str:
        return f"bool({condition}\n)"

    def is_fault(self, exception: str) -> bool:
        return not _CONTROL_FLOW.match(exception)


ADAPTER = PythonAdapter()
