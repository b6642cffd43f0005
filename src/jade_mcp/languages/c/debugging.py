"""C and C++ programs and other executables, under gdb or lldb-dap."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.platform.process import Children
from jade_mcp.runtime.adapter import DebugAdapter, Debuggee
from jade_mcp.runtime.debuggers.dap import Channel, DapDebugger, Dialect, launch_arguments, over_stdio
from jade_mcp.runtime.running import Invocation, Log
from jade_mcp.runtime.target import Program, Target
from jade_mcp.semantics.family import Installable, Installer

_COMPILERS = {".c": ("cc", "-lm"), ".cc": ("c++",), ".cpp": ("c++",), ".cxx": ("c++",)}
_FIRST_GDB_THAT_WILL_DO = 16
# gdb would mix its own remarks into the program's output.
_REDIRECTION = """set exec-wrapper /bin/sh -c 'exec "$@" >"$JADE_OUTPUT" 2>&1 </dev/null' sh"""
_LLDB = Installable(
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
)


class NativeAdapter(DebugAdapter):
    """Compiles a single file, or takes an executable as it is, and has the debugger start it."""

    name = "native"
    languages: tuple[str, ...] = ("c", "cpp", "c++")
    file_kinds = "C, C++"
    installables: tuple[Installable, ...] = (_LLDB,)
    panic_functions: tuple[str, ...] = ()

    def debugger_name(self, bench: Workbench) -> str:
        return _installed_debugger(bench).name

    def target(self, bench: Workbench, program: Program) -> Target | None:
        if program.file.suffix in _COMPILERS:
            compiler, *libraries = _COMPILERS[program.file.suffix]
            command = [bench.tool(compiler), "-g", "-O0", str(program.file), "-o", bench.binary(), *libraries]
            bench.build(command, program.file.parent)
            return program.started_by(self.name, [bench.binary()], bench)
        return program.started_by(self.name, [str(program.file)], bench) if program.machine_code else None

    def setup(self, bench: Workbench, target: Target, gdb: bool) -> list[str]:
        """Commands that teach the debugger to print a language's values."""
        return []

    def launch(self, bench: Workbench, target: Target) -> Debuggee:
        program, log = _installed_debugger(bench), Log()
        # Outside the repository, whose start-up files are not to be run; and with no symbols fetched from the network.
        start = Invocation([str(program)], bench.workspace.cache, {**bench.env, "DEBUGINFOD_URLS": ""})
        dialect = Dialect(
            "launch",
            launch_arguments(target.invocation),
            panic_functions=self.panic_functions,
            hidden_members=("[raw]",),
            opaque_values=r"[\w:<>, ]+ @ 0x\w+|(\w+\()?size=\d+\)?",
        )
        if program.name == "gdb":
            link = _gdb(start, self.setup(bench, target, gdb=True), bench.children, log)
            # gdb names no signal, and reports a program that one has killed as having exited with 0.
            dialect = replace(dialect, stop_signal="$_siginfo.si_signo", exit_signal="$_exitsignal")
        else:
            setup = self.setup(bench, target, gdb=False)
            options = {"initCommands": setup, "disableASLR": False, "enableAutoVariableSummaries": True}
            link = over_stdio(bench.children, start, Log())
            dialect = replace(
                dialect, arguments=dialect.arguments | options, relays_output=True, announces_each_thread=True
            )
        return Debuggee(self, DapDebugger(link, dialect, log, bench.deadline), target=target)


def _installed_debugger(bench: Workbench) -> Path:
    """gdb first, as it evaluates Rust's own syntax."""
    for gdb in bench.programs.candidates("gdb"):
        said = bench.children.run([gdb, "--version"], cwd=bench.workspace.root, timeout=20).stdout
        version = re.search(rb" (\d+)\.\d+\S*$", said.partition(b"\n")[0])
        if version and int(version[1]) >= _FIRST_GDB_THAT_WILL_DO:
            return gdb
    if found := bench.programs.find("lldb-dap"):
        return found
    raise Unavailable(
        f"unavailable: neither lldb-dap nor gdb {_FIRST_GDB_THAT_WILL_DO} or newer is installed",
        "Install the package lldb, and put lldb-dap on PATH.",
    )


def _gdb(start: Invocation, setup: Sequence[str], children: Children, log: Log) -> Channel:
    if sys.platform == "win32":
        raise Unavailable("unavailable: Jade cannot drive gdb on Windows", "Install LLVM, and put lldb-dap on PATH.")
    command = [*start.command, "-nx", "-q", "-i", "dap"]
    for each in ("set print object on", _REDIRECTION, *setup):
        command += ["-iex", each]
    folder = tempfile.TemporaryDirectory(dir=start.cwd)
    os.mkfifo(pipe := os.path.join(folder.name, "output"))
    link = over_stdio(children, Invocation(command, start.cwd, {**start.env, "JADE_OUTPUT": pipe}), Log())
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    # Held open so that the reader sees no end before the program has begun.
    writer = os.fdopen(os.open(pipe, os.O_WRONLY), "wb")
    os.set_blocking(reader, True)
    drain = log.follow(os.fdopen(reader, "rb"))

    def close() -> None:
        link.close()
        writer.close()
        drain.join(2)
        folder.cleanup()

    return replace(link, close=close)


ADAPTER = NativeAdapter()
