"""What running and debugging need of a language."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import BadArgument, JadeError
from jade_mcp.runtime import loopback
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.running import Invocation, Log, Running, on_failure
from jade_mcp.runtime.target import Program, Target
from jade_mcp.semantics.family import Installable
from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.positions import split_lines
from jade_mcp.workspace.source import Source

_COMMENT_OR_BRACE = re.compile(r"\s*(//.*|/\*((?!\*/).)*(\*/)?|\*( .*)?|\*/|\{)?\s*")


class Statements:
    """Which lines can hold a breakpoint, in a language with braces and `//` comments."""

    def has_code(self, line: str) -> bool:
        return not _COMMENT_OR_BRACE.fullmatch(line)

    def first_statement(self, source: Source, function: Declaration) -> int:
        """The line where a call of the function first stops; 0 if there is none."""
        start, end = function.body or (0, 0)
        for text in split_lines(source.text[start:end]):
            if self.has_code(text.rstrip("\r\n").removeprefix("{")):
                return source.lines.number(start)
            start += len(text.removesuffix("\n")) + 1
        return function.line


class SwapRefused(JadeError):
    """New code cannot take effect without a restart."""


class LoadedCode(Protocol):
    """The code that a running app has loaded, in a language that can replace it in place."""

    def swap(
        self, bench: Workbench, target: Target, debugger: Callable[[], AbstractContextManager[Debugger]]
    ) -> list[str]:
        """Load what has changed in the rebuilt `target`, and name it. Raises SwapRefused."""


@dataclass(frozen=True)
class Debuggee:
    """A program under a debugger. `running` is the program itself, where Jade rather than the debugger started it."""

    adapter: "DebugAdapter"
    debugger: Debugger
    running: Running | None = None
    target: Target | None = None

    def stop(self) -> None:
        """Stop everything, after which the log is whole."""
        if self.running:
            self.running.end()
        self.debugger.close()

    def end(self) -> None:
        self.stop()
        if self.target:
            self.target.discard()


class DebugAdapter(Protocol):
    """Starts one language's programs and connects its debugger.

    A program that opens a debug port needs `with_debug_port` and `attach`. One that starts inside its debugger
    needs `launch` instead.
    """

    name: str  # as a runner's launch and the `language` argument give it
    languages: tuple[str, ...]
    file_kinds: str  # what `program` can be, in words
    installables: tuple[Installable, ...] = ()
    library_folders: tuple[str, ...] = ("vendor",)
    statements: Statements = Statements()
    chatter: str = ""  # a pattern for the lines that the debugger adds to the program's output

    def debugger_name(self, bench: Workbench) -> str:
        """Raises Unavailable, with the way to get it."""

    def locate(self, bench: Workbench, name: str) -> str | None:
        """The path for a program that is given by a name, such as its main class."""
        return None

    def target(self, bench: Workbench, program: Program) -> Target | None:
        """Builds the program if need be. None if it is in another language."""

    def with_debug_port(self, target: Target, address: str, held: bool) -> Invocation:
        """If `held`, the program waits at the port for a debugger."""
        raise BadArgument(f"{target.shown} can only start inside its debugger", "Use debug launch.")

    def attach(self, bench: Workbench, port: int, log: Log, in_tests: bool) -> Debugger:
        raise BadArgument(f"Jade cannot attach to a {self.name} program", "Use debug launch.")

    def launch(self, bench: Workbench, target: Target) -> Debuggee:
        running, port = self.listening(bench, target, held=True)
        with on_failure(running.end):
            return Debuggee(self, self.attach(bench, port, running.log, bool(target.tests)), running, target)

    def listening(self, bench: Workbench, target: Target, held: bool) -> tuple[Running, int]:
        """Start the program with a debug port on loopback."""
        port = loopback.free_port()
        running = Running(bench.children, self.with_debug_port(target, f"{loopback.HOST}:{port}", held), self.chatter)
        # The log is no guide: a build tool may hold back what the process that it forked prints.
        running.wait_for_debugger(lambda: loopback.is_bound(port), bench.deadline)
        return running, port

    def loaded_code(self, target: Target) -> LoadedCode | None:
        """Asked just before an app starts. None if its code cannot be swapped while it runs."""
        return None

    def as_boolean(self, condition: str) -> str:
        return condition

    def is_fault(self, exception: str) -> bool:
        """False for an exception that steers ordinary control flow."""
        return True
