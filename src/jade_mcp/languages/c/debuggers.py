"""gdb and lldb-dap, which start the program themselves."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.runtime.debuggers.dap import Channel, DapDebugger, Dialect, over_stdio
from jade_mcp.runtime.running import Invocation, Log
from jade_mcp.runtime.target import Target

_RUST_PANIC = ("rust_panic", "__rustc::rust_panic")
# gdb would mix its own remarks into the program's output.
_REDIRECTION = """set exec-wrapper /bin/sh -c 'exec "$@" >"$JADE_OUTPUT" 2>&1 </dev/null' sh"""


def native_debugger(adapter: Path, target: Target, children: Children, cache: Path, deadline: Deadline) -> DapDebugger:
    program, *args = target.invocation.command
    arguments = {"program": program, "args": args, "cwd": str(target.invocation.cwd)}
    dialect = Dialect("launch", arguments, panic_functions=_RUST_PANIC if target.rust else ())
    printers = _rust_printers(target, children) if target.rust else None
    # Outside the repository, whose start-up files are not to be run; and with no symbols fetched from the network.
    start = Invocation([str(adapter)], cache, {**target.invocation.env, "DEBUGINFOD_URLS": ""})
    log = Log()
    if adapter.name == "gdb":
        return DapDebugger(_gdb(start, printers, children, log), replace(dialect, hides_signals=True), log, deadline)
    setup = [f'command script import "{printers}/lldb_lookup.py"'] if printers else []
    if printers and (printers / "lldb_commands").exists():
        setup.append(f'command source -s 1 "{printers}/lldb_commands"')
    options = {"initCommands": setup, "disableASLR": False, "enableAutoVariableSummaries": True}
    dialect = replace(dialect, arguments={**arguments, **options}, relays_output=True, announces_each_thread=True)
    return DapDebugger(over_stdio(children, start, Log()), dialect, log, deadline)


def _gdb(start: Invocation, printers: Path | None, children: Children, log: Log) -> Channel:
    setup = ["set print object on", _REDIRECTION]
    options = ["-nx", "-q", "-i", "dap"]
    if printers:
        options += ["-d", str(printers)]
        setup.append(f"add-auto-load-safe-path {printers}")
        setup.append(f"python import sys; sys.dont_write_bytecode = True; sys.path.append({str(printers)!r})")
    folder = tempfile.TemporaryDirectory(dir=start.cwd)
    os.mkfifo(pipe := os.path.join(folder.name, "output"))
    command = [*start.command, *options, *(word for each in setup for word in ("-iex", each))]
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


def _rust_printers(target: Target, children: Children) -> Path | None:
    rustc = shutil.which("rustc", path=target.invocation.env.get("PATH"))
    if not rustc:
        return None
    said = children.run([rustc, "--print", "sysroot"], cwd=target.invocation.cwd, timeout=20).stdout
    folder = Path(said.decode(errors="replace").strip(), "lib", "rustlib", "etc")
    return folder if folder.is_absolute() and folder.is_dir() else None
