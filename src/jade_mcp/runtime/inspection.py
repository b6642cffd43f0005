"""A program under a debugger: the wanted stops, and waiting for the next."""

import os
import re
from dataclasses import dataclass

from jade_mcp.runtime.deadline import Deadline
from jade_mcp.runtime.debuggers.interface import Breakpoint, Ended, Frame, Rejected, Stop
from jade_mcp.runtime.debuggers.wire import Disconnected
from jade_mcp.runtime.launching import Debuggee
from jade_mcp.runtime.points import Point
from jade_mcp.workspace.workspace import Workspace

_VENDORED = re.compile(r"(^|/)(node_modules|site-packages|dist-packages|vendor)/")
# Python steers ordinary control flow with these.
_NOT_FAULTS = re.compile(r"(SystemExit|GeneratorExit|Stop(Async)?Iteration|(\w+\.)*(Skipped|SkipTest|XFailed))\b")
_FALSE = {"false", "False", "0", "None", "null", "undefined"}


@dataclass(frozen=True)
class Halt:
    """`frame` is the innermost one in the project's own code."""

    stop: Stop
    frames: list[Frame]
    frame: Frame | None
    point: Point | None = None
    condition_error: str = ""


class Inspection:
    def __init__(self, workspace: Workspace, debuggee: Debuggee) -> None:
        self.debuggee = debuggee
        self.debugger = debuggee.debugger
        self.points: list[Point] = []
        self._root = os.path.realpath(workspace.root)
        self._ended: Ended | None = None

    def own_path(self, frame: Frame) -> str:
        """The frame's file from the root, or nothing for a library's frame."""
        path = frame.path.removeprefix(self._root + "/")
        ours = path != frame.path and not _VENDORED.search(path) and os.path.isfile(frame.path)
        return path if ours else ""

    def add(self, points: list[Point]) -> None:
        places = {(point.path, point.line) for point in points}
        unique = {(point.path, point.line or point.name): point for point in points}
        self.points = [each for each in self.points if (each.path, each.line) not in places] + list(unique.values())
        self.send(points)

    def send(self, changed: list[Point]) -> None:
        for path in dict.fromkeys(point.path for point in changed):
            live = [each for each in self.points if each.path == path and not each.problem and not each.retired]
            if not path:
                self.debugger.stop_on_exceptions(bool(live))
                continue
            # Jade tests the first arrival itself: debuggers keep quiet about a condition that is broken or never true.
            breakpoints = [Breakpoint(each.line, each.condition * each.reached, each.last_line) for each in live]
            self.debugger.set_breakpoints(f"{self._root}/{path}", breakpoints)

    def placed_line(self, point: Point) -> int | None:
        return self.debugger.placement(f"{self._root}/{point.path}", point.line).line

    def standing(self, point: Point) -> str:
        """What the caller should know about where the breakpoint really is; empty if it is where it was asked for."""
        if point.problem or not point.path:
            return point.problem and f"cannot hold a breakpoint: {point.problem}"
        placement = self.debugger.placement(f"{self._root}/{point.path}", point.line)
        if placement.line is None and not point.reached:
            if re.search(r"no code|could not find statement|without line numbers", placement.message):
                return "cannot hold a breakpoint: the line has no code of its own"
            return "its code is not loaded"
        moved = placement.line not in (None, point.line) and not point.last_line
        return f"moved to line {placement.line}" if moved else ""

    def wait(self, deadline: Deadline) -> Halt | Ended | None:
        while not self._ended:
            seconds = deadline.slice()
            try:
                event = self.debugger.next_event(seconds)
                if isinstance(event, Stop):
                    if halt := self._considered(event):
                        return halt
                    self.debugger.resume(event.thread)
            except Disconnected:
                continue
            if isinstance(event, Ended):
                self._ended = event
            elif not seconds:
                return None
        if running := self.debuggee.running:
            status = running.wait(deadline)
            return None if status is None else Ended(status)
        return self._ended

    def _considered(self, stop: Stop) -> Halt | None:
        if stop.reason == "entry" or _NOT_FAULTS.match(stop.exception):
            return None
        frames = self.debugger.stack(stop.thread)
        frame = next(filter(self.own_path, frames), None)
        point = self._point_of(stop, frames)
        if not point or not frame:
            # A breakpoint that was just removed may still have caught another thread.
            skipped = stop.reason == "breakpoint" or (stop.reason == "exception" and point and self._in_tests())
            return None if skipped else Halt(stop, frames, frame, point)
        first, point.reached = not point.reached, True
        holds, error = True, ""
        if point.condition and stop.reason != "step":
            try:
                holds = self.debugger.evaluate(frame, _as_boolean(point.condition, frame.path)).value not in _FALSE
            except Rejected as rejected:
                error = rejected.cause
        if first and point.condition and point.path and not error:
            self.send([point])
        point.hits += holds
        return Halt(stop, frames, frame, point, error) if holds else None

    def _in_tests(self) -> bool:
        return bool(self.debuggee.target and self.debuggee.target.tests)

    def _point_of(self, stop: Stop, frames: list[Frame]) -> Point | None:
        live = [point for point in self.points if not point.retired and not point.problem]
        if stop.reason == "exception":
            return next((point for point in live if not point.path), None)
        if not frames or stop.reason != "breakpoint":
            return None
        here = [point for point in live if point.path and point.path == self.own_path(frames[0])]
        exact = (point for point in here if frames[0].line in (self.placed_line(point), point.line))
        return next(exact, None) or max(
            (point for point in here if point.line <= frames[0].line and not point.reached),
            key=lambda point: point.line,
            default=None,
        )


def _as_boolean(condition: str, path: str) -> str:
    if path.endswith(".py"):
        return f"bool({condition}\n)"
    return f"!!({condition}\n)" if re.search(r"\.[cm]?[jt]sx?$", path) else condition
