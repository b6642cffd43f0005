"""Starts a target under the debugger that suits it, or connects to a program that already has one."""

import importlib.util
import json
import socket
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.languages.c.debuggers import native_debugger
from jade_mcp.languages.java.fastpath.jdk import QUICK_START, Jdk
from jade_mcp.languages.java.fastpath.tool import Shell
from jade_mcp.languages.node.inspector import Inspector
from jade_mcp.languages.python.pytest import REPORTERS
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.runtime import loopback
from jade_mcp.runtime.availability import InstalledDebuggers
from jade_mcp.runtime.debuggers import bystanders
from jade_mcp.runtime.debuggers.dap import DapDebugger, Dialect, over_socket, over_stdio
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.running import Invocation, Log, Running
from jade_mcp.runtime.target import Platform, Target
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.workspace import Workspace

_JDI_SOURCES = Path(__file__).parents[1] / "languages" / "java" / "jdi"
# pytest is slow to import once the debugger traces it.
_AFTER_PYTEST = """\
import runpy, sys, pytest
sys.path[:] = filter(None, sys.path)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@dataclass(frozen=True)
class Debuggee:
    """`running` is the program itself, where Jade rather than the debugger started it."""

    debugger: Debugger
    running: Running | None = None
    target: Target | None = None

    def settle(self) -> None:
        """Stop everything, after which the log is whole."""
        if self.running:
            self.running.end()
        self.debugger.close()

    def end(self) -> None:
        self.settle()
        if self.target:
            self.target.discard()


class DebugLauncher:
    def __init__(
        self, workspace: Workspace, children: Children, programs: Programs, installed: InstalledDebuggers
    ) -> None:
        self._workspace = workspace
        self._children = children
        self._programs = programs
        self._installed = installed

    def launch(self, target: Target, deadline: Deadline) -> Debuggee:
        running = None
        try:
            if target.platform == "native":
                return Debuggee(
                    native_debugger(self._installed.native(), target, self._children, self._workspace.cache, deadline),
                    None,
                    target,
                )
            if target.platform == "go":
                listen = [
                    str(self._installed.delve()),
                    "dap",
                    f"--listen={loopback.HOST}:0",
                    "--check-go-version=false",
                ]
                server = Running(self._children, replace(target.invocation, command=listen))
                return Debuggee(self._delve(target, server, deadline), None, target)
            running, port = self.listening(target, deadline, held=True)
            debugger = self.attach(target.platform, port, deadline, running.log, target)
            return Debuggee(debugger, running, target)
        except BaseException:
            if running:
                running.end()
            target.discard()
            raise

    def listening(self, target: Target, deadline: Deadline, held: bool) -> tuple[Running, int]:
        """Start the program with a debug port on loopback. If `held`, it waits there for a debugger."""
        port, env = loopback.free_port(), {}
        address = f"{loopback.HOST}:{port}"
        match target.platform:
            case "python":
                preload = ["-c", _AFTER_PYTEST] if list(target.invocation.command[1:3]) == ["-m", "pytest"] else []
                options = ["-Xfrozen_modules=off", *preload, _debugpy(), "--listen", address]
                options += ["--configure-subProcess", "False", *["--wait-for-client"] * held]
                env = {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}
            case "node":
                options = [f"--inspect{'-brk' * held}={address}"]
            case "java":
                suspend = "y" if held else "n"
                options = [f"-agentlib:jdwp=transport=dt_socket,server=y,suspend={suspend},address={address}"]
            case _:
                raise BadArgument("Go and native programs start inside their debugger", "Use debug launch.")
        running = Running(self._children, target.with_options(options, env))
        try:
            # The log is no guide: Maven holds back what a forked JVM prints.
            while not loopback.is_bound(port):
                running.require_alive(deadline)
        except BaseException:
            running.end()
            raise
        return running, port

    def attach(
        self, platform: Platform, port: int, deadline: Deadline, log: Log | None = None, target: Target | None = None
    ) -> Debugger:
        log = log or Log()
        if platform == "node":
            inspector = Inspector(port, _inspector_path(port), log)
            if target and target.tests:
                inspector.expect_a_test_runner()
            return inspector
        if platform == "java":
            return self.jdi(port, target.invocation.env if target else self._programs.environment(), deadline)
        arguments = {
            "justMyCode": True,
            "rules": [{"path": f"{REPORTERS}/**", "include": False}],
            "variablePresentation": {"special": "hide", "function": "hide", "class": "hide", "protected": "inline"},
        }
        dialect = Dialect("attach", arguments, exception_filters=["userUnhandled"], bystanders=bystanders.in_python)
        return DapDebugger(over_socket(_connected(port)), dialect, log, deadline)

    def jdi(self, port: int, env: Mapping[str, str], deadline: Deadline) -> DapDebugger:
        jdk, root = Jdk.find(env), self._workspace.root
        shell = Shell(self._children, env, deadline.cancelled)
        classes = jdk.helper(sorted(_JDI_SOURCES.glob("*.java")), self._workspace.cache, shell)
        sources = [str(root / path) for path in self._workspace.files.paths() if path.endswith(".java")]
        log = Log()
        link = over_stdio(
            self._children, Invocation([jdk.java, *QUICK_START, "-cp", classes, "Adapter"], root, env), log
        )
        return DapDebugger(link, Dialect("attach", {"port": port, "sources": sources}, ["unhandled"]), log, deadline)

    def _delve(self, target: Target, server: Running, deadline: Deadline) -> Debugger:
        try:
            link = over_socket(_connected(int(server.announced(r"listening at: 127\.0\.0\.1:(\d+)\s", deadline))))
        except BaseException:
            server.end()
            raise

        def close() -> None:
            server.end()
            link.close()

        program, *args = target.invocation.command
        arguments = {"mode": "exec", "program": program, "args": args, "cwd": str(target.invocation.cwd)}
        dialect = Dialect(
            "launch",
            arguments | {"hideSystemGoroutines": True},
            ["unrecovered-panic", "runtime-fatal-throw"],
            bystanders=bystanders.in_go,
        )
        return DapDebugger(replace(link, close=close), dialect, server.log, deadline)


def _debugpy() -> str:
    """Run as a folder, debugpy needs nothing installed in the project's interpreter."""
    spec = importlib.util.find_spec("debugpy")
    if not (spec and spec.origin):
        raise Unavailable("unavailable: debugpy is missing from Jade's installation", "Reinstall jade-mcp.")
    return str(Path(spec.origin).parent)


def _connected(port: int) -> socket.socket:
    if connection := loopback.connect(port):
        return connection
    raise Unavailable(f"nothing is listening on port {port}")


def _inspector_path(port: int) -> str:
    response = loopback.send(port, loopback.Request("GET", "/json/list"), 10)
    try:
        return f"/{json.loads(response.body)[0]['id']}"
    except (ValueError, LookupError, TypeError):
        raise Unavailable(f"port {port} is not Node's inspector") from None
