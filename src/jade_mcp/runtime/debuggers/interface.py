"""What every debugger can do. Paths here are absolute, and lines count from 1."""

import queue
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from jade_mcp.errors import JadeError
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.running import Log

StepKind = Literal["over", "into", "out"]
NO_CODE = "the line has no code of its own"


class Rejected(JadeError):
    """The debugger understood the request and said no, as it does to an expression with an unknown name."""

    kind = "bad_argument"


@dataclass(frozen=True)
class Breakpoint:
    """A line that a debugger is asked to stop at."""

    line: int
    condition: str = ""
    # For a whole function: the first line up to this one that has code will do.
    last_line: int = 0


@dataclass(frozen=True)
class Placement:
    """Where a breakpoint ended up. `line` is None while no loaded code has taken it."""

    line: int | None
    refusal: str = ""  # why none ever will


@dataclass(frozen=True)
class Stop:
    """A debugger's word that a thread has stopped."""

    thread: int
    reason: str
    exception: str = ""


@dataclass(frozen=True)
class Ended:
    """The program is gone. `status` is None if the debugger does not know it."""

    status: int | None = None


@dataclass(frozen=True)
class Frame:
    """One call on a thread's stack."""

    id: int
    name: str
    path: str
    line: int


@dataclass(frozen=True)
class Variable:
    """A name and its value, as the debugger prints it."""

    name: str
    value: str
    # What the debugger needs to list its members, if it has any.
    reference: int | str | None = field(default=None, repr=False)


class Debugger(ABC):
    """Connected, with the program held until `begin`."""

    # A pattern for values whose members say more. Its group `kind`, if any, is the name of the type.
    opaque_values = r"|\{\.\.\.\}"
    follows_children = False

    def __init__(self, log: Log) -> None:
        self.log = log
        # The program has started threads that this debugger cannot stop.
        self.missed_threads = False
        # If set, it bounds the wait for each reply.
        self.deadline: Deadline | None = None
        self._events: queue.Queue[Stop | Ended] = queue.Queue()

    def next_event(self, seconds: float) -> Stop | Ended | None:
        try:
            return self._events.get(timeout=seconds)
        except queue.Empty:
            return None

    def bystanders(self, thread: int) -> list[int]:
        """Threads that may have met a breakpoint, with no event of their own, while `thread` was stopping."""
        return []

    @abstractmethod
    def set_breakpoints(self, path: str, breakpoints: Sequence[Breakpoint]) -> None:
        """Replace all the breakpoints of a file."""

    @abstractmethod
    def placement(self, path: str, line: int) -> Placement: ...

    @abstractmethod
    def stop_on_exceptions(self, wanted: bool) -> None:
        """Stop where an exception is raised that the project's own code does not handle."""

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def threads(self) -> dict[int, str]: ...

    @abstractmethod
    def stack(self, thread: int) -> list[Frame]: ...

    @abstractmethod
    def locals(self, frame: Frame) -> list[Variable]: ...

    @abstractmethod
    def members(self, variable: Variable) -> list[Variable]: ...

    @abstractmethod
    def evaluate(self, frame: Frame, expression: str) -> Variable: ...

    @abstractmethod
    def step(self, thread: int, kind: StepKind) -> None: ...

    @abstractmethod
    def resume(self, thread: int) -> None: ...

    @abstractmethod
    def pause(self, thread: int | None) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Let go of the program. Ending it is for whoever started it."""
