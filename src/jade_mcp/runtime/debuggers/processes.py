"""A program and the processes that it starts, as one debugger."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from jade_mcp.errors import JadeError
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.debuggers.dap import DapDebugger
from jade_mcp.runtime.debuggers.interface import (
    Breakpoint,
    Debugger,
    Ended,
    Frame,
    Placement,
    StepKind,
    Stop,
    Variable,
)
from jade_mcp.runtime.debuggers.wire import Disconnected, Json
from jade_mcp.runtime.running import on_failure

# Each process numbers its own threads, frames and values. Those of the nth child are moved up by n times this.
_RANGE = 1_000_000
_POLL_SECONDS = 0.01


class ProcessFamily(Debugger):
    """Takes on each child that a debugger announces, which waits until it has been given the breakpoints."""

    def __init__(self, first: DapDebugger, connect: Callable[[Json], DapDebugger]) -> None:
        super().__init__(first.log)
        self.follows_children = True
        self.opaque_values = first.opaque_values
        self._members = {0: first}
        self._offsets = itertools.count(_RANGE, _RANGE)
        self._connect = connect
        self._breakpoints: dict[str, Sequence[Breakpoint]] = {}
        self._on_exceptions = False
        self._joining = threading.Lock()

    def next_event(self, seconds: float) -> Stop | Ended | None:
        deadline = Deadline(seconds)
        while True:
            for offset, member in reversed(list(self._members.items())):
                while not member.new_children.empty():
                    threading.Thread(target=self._adopt, args=(member.new_children.get(),), daemon=True).start()
                event = member.next_event(0 if offset else min(_POLL_SECONDS, deadline.remaining))
                if isinstance(event, Stop):
                    return replace(event, thread=offset + event.thread)
                if event and not offset:
                    self.close()
                    return event
                if event:
                    del self._members[offset]
            if not deadline.remaining:
                return None

    def _adopt(self, announcement: Json) -> None:
        """On a thread of its own: a child that is ended meanwhile, as an idle pool's are, never answers."""
        with contextlib.suppress(JadeError, OSError):
            child = self._connect(announcement)
            with on_failure(child.close):
                self._brief(child)
            child.begin()

    def _brief(self, child: DapDebugger) -> None:
        """Give it the stops that are wanted, which may change meanwhile, and then take it into the family."""
        while True:
            breakpoints, on_exceptions = given = dict(self._breakpoints), self._on_exceptions
            for path, lines in breakpoints.items():
                child.set_breakpoints(path, lines)
            child.stop_on_exceptions(on_exceptions)
            with self._joining:
                if given == (self._breakpoints, self._on_exceptions):
                    self._members[next(self._offsets)] = child
                    return

    def _owner(self, number: int) -> tuple[DapDebugger, int, int]:
        """The debugger that a number comes from, its offset, and the number as that debugger knows it."""
        own = number % _RANGE
        if not (member := self._members.get(number - own)):
            raise Disconnected
        member.deadline = self.deadline
        return member, number - own, own

    def _tell_all(self, tell: Callable[[DapDebugger], object]) -> None:
        tell(self._owner(0)[0])
        with self._joining:
            children = list(self._members.values())[1:]
        for child in children:
            with contextlib.suppress(JadeError):
                tell(child)

    def set_breakpoints(self, path: str, breakpoints: Sequence[Breakpoint]) -> None:
        self._breakpoints[path] = breakpoints
        self._tell_all(lambda member: member.set_breakpoints(path, breakpoints))

    def placement(self, path: str, line: int) -> Placement:
        return self._members[0].placement(path, line)

    def stop_on_exceptions(self, wanted: bool) -> None:
        self._on_exceptions = wanted
        self._tell_all(lambda member: member.stop_on_exceptions(wanted))

    def begin(self) -> None:
        self._members[0].begin()

    def threads(self) -> dict[int, str]:
        threads = self._owner(0)[0].threads()
        for offset, child in list(self._members.items())[1:]:
            with contextlib.suppress(JadeError):
                for own, name in child.threads().items():
                    threads[offset + own] = f"{name} of child {offset // _RANGE}"
        return threads

    def bystanders(self, thread: int) -> list[int]:
        member, offset, own = self._owner(thread)
        return [offset + other for other in member.bystanders(own)]

    def stack(self, thread: int) -> list[Frame]:
        member, offset, own = self._owner(thread)
        return [replace(frame, id=offset + frame.id) for frame in member.stack(own)]

    def locals(self, frame: Frame) -> list[Variable]:
        member, offset, own = self._owner(frame.id)
        return [_moved(variable, offset) for variable in member.locals(replace(frame, id=own))]

    def members(self, variable: Variable) -> list[Variable]:
        member, offset, own = self._owner(int(variable.reference or 0))
        return [_moved(part, offset) for part in member.members(replace(variable, reference=own))]

    def evaluate(self, frame: Frame, expression: str) -> Variable:
        member, offset, own = self._owner(frame.id)
        return _moved(member.evaluate(replace(frame, id=own), expression), offset)

    def step(self, thread: int, kind: StepKind) -> None:
        member, _, own = self._owner(thread)
        member.step(own, kind)

    def resume(self, thread: int) -> None:
        member, _, own = self._owner(thread)
        member.resume(own)

    def pause(self, thread: int | None) -> None:
        member, _, own = self._owner(thread or 0)
        member.pause(own)

    def close(self) -> None:
        for member in reversed(list(self._members.values())):
            member.close()


def _moved(variable: Variable, offset: int) -> Variable:
    return replace(variable, reference=offset + int(variable.reference)) if variable.reference else variable
