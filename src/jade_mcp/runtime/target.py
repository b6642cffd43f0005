"""A program on its way to running: as it was asked for, and ready to start."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from jade_mcp.checks.model import Step
from jade_mcp.checks.workbench import DEBUG_OPTIONS, Workbench
from jade_mcp.runtime.running import Invocation

_EXECUTABLE_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_EXECUTABLE_BYTES_READ = 64 << 20


@dataclass(frozen=True)
class Target:
    """Something that can be started. `tests` is the runner's step in a test run; it knows how to read the outcome."""

    adapter: str  # its name; empty for a declared command
    invocation: Invocation
    shown: str
    tests: Step | None = None
    scratch: Path | None = None
    notes: tuple[str, ...] = ()
    preload: tuple[str, ...] = ()  # modules that are slow to import once the debugger traces them
    code_folders: tuple[str, ...] = field(default=(), repr=False)  # the project's own compiled code and resources
    release: Callable[[], object] = tuple  # lets the project's own command go on, once its tests have run

    def with_options(self, options: list[str], env: Mapping[str, str] | None = None) -> Invocation:
        first, *rest = command = self.invocation.command
        if any(DEBUG_OPTIONS in word for word in command):
            words = [word.replace(DEBUG_OPTIONS, " ".join(options)) for word in command]
        else:
            words = [first, *options, *rest]
        return replace(self.invocation, command=words, env={**self.invocation.env, **(env or {})})

    def discard(self) -> None:
        self.release()
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)


@dataclass(frozen=True)
class Program:
    """A `program` argument, with the file or folder that it stands for."""

    written: str
    args: Sequence[str]
    path: str
    file: Path
    folder: str

    @cached_property
    def machine_code(self) -> bytes:
        """The start of the file if it is a compiled executable, and otherwise nothing."""
        if not (self.file.is_file() and os.access(self.file, os.X_OK)):
            return b""
        with self.file.open("rb") as opened:
            data = opened.read(_EXECUTABLE_BYTES_READ)
        return data if data.startswith(_EXECUTABLE_MAGIC) else b""

    def started_by(self, adapter: str, command: Sequence[str], bench: Workbench, shown: str = "") -> Target:
        invocation = Invocation([*command, *self.args], bench.workspace.root, bench.env)
        return Target(adapter, invocation, shown or shlex.quote(self.path or "."), scratch=bench.scratch)
