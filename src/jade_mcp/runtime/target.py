"""Something that can be run, with or without a debugger."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from jade_mcp.checks.model import Step
from jade_mcp.runtime.running import Invocation

Platform = Literal["python", "node", "go", "native", "java"]
# Where a command takes the debugger's options, if not straight after its first word.
DEBUG_OPTIONS = "{debug options}"


@dataclass(frozen=True)
class Target:
    """`tests` is the runner's step if this is a test run; it knows how to read the outcome."""

    platform: Platform
    invocation: Invocation
    shown: str
    tests: Step | None = None
    scratch: Path | None = None
    notes: tuple[str, ...] = ()
    # The folders that hold the project's own compiled classes and resources.
    class_folders: tuple[str, ...] = field(default=(), repr=False)
    rust: bool = False

    def with_options(self, options: list[str], env: Mapping[str, str] | None = None) -> Invocation:
        first, *rest = command = self.invocation.command
        if any(DEBUG_OPTIONS in word for word in command):
            words = [word.replace(DEBUG_OPTIONS, " ".join(options)) for word in command]
        else:
            words = [first, *options, *rest]
        return replace(self.invocation, command=words, env={**self.invocation.env, **(env or {})})

    def discard(self) -> None:
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)
