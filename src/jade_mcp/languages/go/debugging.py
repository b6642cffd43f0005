"""Go programs, under Delve."""

import re
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.languages.go.runner import build_with_symbols
from jade_mcp.runtime import loopback
from jade_mcp.runtime.adapter import DebugAdapter, Debuggee
from jade_mcp.runtime.debuggers.dap import DapDebugger, Dialect, launch_arguments, over_port
from jade_mcp.runtime.debuggers.interface import NO_CODE, Debugger
from jade_mcp.runtime.running import Running, on_failure
from jade_mcp.runtime.target import Program, Target
from jade_mcp.semantics.family import Installable, Installer

_PACKAGE = "github.com/go-delve/delve/cmd/dlv@latest"
_LISTENING = re.compile(r"listening at: 127\.0\.0\.1:(\d+)\s")


class GoAdapter(DebugAdapter):
    """Builds a file or a package, and has Delve start it."""

    name = "go"
    languages = ("go",)
    file_kinds = "Go"
    chatter = "DAP server listening at|Type 'dlv help'"
    installables = (
        Installable(
            key="delve",
            kind="debugger",
            name="Delve",
            serves=("go",),
            program="dlv",
            installer=Installer((("go", "install", _PACKAGE),), manual=f"install Go, then run: go install {_PACKAGE}"),
            version=(("version",), "Delve"),
        ),
    )

    def debugger_name(self, bench: Workbench) -> str:
        return _delve(bench).name

    def target(self, bench: Workbench, program: Program) -> Target | None:
        if program.file.suffix == ".go" or any(program.file.glob("*.go")):
            return program.started_by(self.name, [build_with_symbols(bench, program.file, tests=False)], bench)
        if b"\xff Go buildinf:" in program.machine_code:
            return program.started_by(self.name, [str(program.file)], bench)
        return None

    def launch(self, bench: Workbench, target: Target) -> Debuggee:
        listen = [str(_delve(bench)), "dap", f"--listen={loopback.HOST}:0", "--check-go-version=false"]
        server = Running(bench.children, replace(target.invocation, command=listen), self.chatter)
        announced = server.wait_for_debugger(lambda: _LISTENING.search(server.log.raw()), bench.deadline)
        with on_failure(server.end):
            link = over_port(int(announced[1]))

        def close() -> None:
            server.end()
            link.close()

        dialect = Dialect(
            "launch",
            {"mode": "exec", "hideSystemGoroutines": True, **launch_arguments(target.invocation)},
            exception_filters=["unrecovered-panic", "runtime-fatal-throw"],
            bystanders=_running_goroutines,
            refusals={"could not find statement": NO_CODE},
            padding="^Unable to evaluate expression: ",
            exit_report=r"Process \d+ has exited with status (-?\d+)",
            # Results that have no name or value yet, and a map's length.
            hidden_members=("~r", "len()"),
        )
        debugger = DapDebugger(replace(link, close=close), dialect, server.log, bench.deadline)
        return Debuggee(self, debugger, target=target)


def _delve(bench: Workbench) -> Path:
    if found := bench.programs.find("dlv"):
        return found
    raise Unavailable("unavailable: Go's debugger, Delve, is not installed", "Run `jade-mcp install --servers delve`.")


def _running_goroutines(debugger: Debugger, stopped: int) -> list[int]:
    """Only a goroutine that has a thread can have met a breakpoint."""
    return [number for number, name in debugger.threads().items() if "(Thread " in name]


ADAPTER = GoAdapter()
