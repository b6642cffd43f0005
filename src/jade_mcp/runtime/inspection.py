"""A program under a debugger: the wanted stops, and waiting for the next."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass

from jade_mcp.errors import NotFound
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.spelling import without_links
from jade_mcp.runtime.adapter import Debuggee
from jade_mcp.runtime.debuggers.interface import Breakpoint, Ended, Frame, Rejected, StepKind, Stop
from jade_mcp.runtime.debuggers.wire import Disconnected
from jade_mcp.runtime.points import WantedStop
from jade_mcp.workspace.workspace import Workspace

_FALSE = {"false", "False", "0", "None", "null", "undefined"}


@dataclass(frozen=True)
class Halt:
    """A stop that the caller is to see. `frame` is the innermost one in the project's own code."""

    stop: Stop
    frames: list[Frame]
    frame: Frame | None
    point: WantedStop | None = None
    condition_error: str = ""


class Inspection:
    """Keeps a debuggee's breakpoints, and tells the stops that were wanted from the rest."""

    def __init__(self, workspace: Workspace, debuggee: Debuggee, counting: bool = False) -> None:
        """If `counting`, threads that arrive together each give a halt before any of them is resumed."""
        self.workspace = workspace
        self.debuggee = debuggee
        self.debugger = debuggee.debugger
        self.points: list[WantedStop] = []
        self._root = without_links(workspace.root)
        self._ended: Ended | None = None
        self._counting = counting
        self._stepping = False
        # The other arrivals of this stop; None until they have been looked for.
        self._arrivals: list[Stop] | None = None
        self._last_seen: dict[int, WantedStop] = {}

    def own_path(self, frame: Frame) -> str:
        """The frame's file from the root, or nothing for a library's file that has no breakpoint."""
        path = frame.path.removeprefix(self._root + "/")
        vendored = any(folder in self.debuggee.adapter.library_folders for folder in path.split("/")[:-1])
        library = vendored and all(point.path != path for point in self.points)
        ours = path != frame.path and not library and os.path.isfile(frame.path)
        return path if ours else ""

    def add(self, points: list[WantedStop]) -> None:
        places = {point.place for point in points}
        unique = {(point.path, point.line or point.name): point for point in points}
        self.points = [each for each in self.points if each.place not in places] + list(unique.values())
        self.send(points)

    def remove(self, points: list[WantedStop]) -> None:
        """With none given, all are removed."""
        existing = {point.place for point in self.points}
        if missing := [point for point in points if point.place not in existing]:
            raise NotFound(f"no breakpoint at {missing[0].name}")
        places = {point.place for point in points} or existing
        removed = [point for point in self.points if point.place in places]
        self.points = [point for point in self.points if point.place not in places]
        self.send(removed)

    def send(self, changed: list[WantedStop]) -> None:
        for path in dict.fromkeys(point.path for point in changed):
            live = [each for each in self.points if each.path == path and not each.problem and not each.retired]
            if not path:
                self.debugger.stop_on_exceptions(bool(live))
                continue
            # Jade tests the first arrival itself: debuggers keep quiet about a condition that is broken or never true.
            # But not during a step, which any stop would end.
            breakpoints = [
                Breakpoint(each.line, each.condition if each.reached or self._stepping else "", each.last_line)
                for each in live
            ]
            self.debugger.set_breakpoints(f"{self._root}/{path}", breakpoints)

    def step(self, thread: int, kind: StepKind) -> None:
        self._set_stepping(True)
        self.debugger.step(thread, kind)

    def resume(self, thread: int) -> None:
        self._set_stepping(False)
        if self._counting and self._arrivals is None:
            self._arrivals = []
            with contextlib.suppress(Rejected):
                self._arrivals += self._arrived_with(thread)
        if not self._arrivals:
            self._arrivals = None
            self.debugger.resume(thread)

    def _set_stepping(self, stepping: bool) -> None:
        if stepping != self._stepping:
            self._stepping = stepping
            self.send([point for point in self.points if point.path and point.condition and not point.reached])

    def _arrived_with(self, thread: int) -> Iterator[Stop]:
        for other in self.debugger.bystanders(thread):
            frames = self.debugger.stack(other) if other != thread else []
            for point in self._points_at(frames)[:1]:
                # It may have come round again, or still be on the line from last time.
                if self._last_seen.get(other) is point:
                    point.crowded = True
                else:
                    yield Stop(other, "breakpoint")

    def placed_line(self, point: WantedStop) -> int | None:
        return self.debugger.placement(f"{self._root}/{point.path}", point.line).line

    def placement_note(self, point: WantedStop) -> str:
        """What the caller should know about where the breakpoint really is; empty if it is where it was asked for."""
        if point.problem or not point.path:
            return point.problem and f"cannot hold a breakpoint: {point.problem}"
        placement = self.debugger.placement(f"{self._root}/{point.path}", point.line)
        if placement.line is None and not point.reached:
            return f"cannot hold a breakpoint: {placement.refusal}" if placement.refusal else "its code is not loaded"
        moved = placement.line not in (None, point.line) and not point.last_line
        return f"moved to line {placement.line}" if moved else ""

    def wait(self, deadline: Deadline) -> Halt | Ended | None:
        while not self._ended:
            seconds = deadline.slice()
            try:
                event = self._arrivals.pop() if self._arrivals else self.debugger.next_event(seconds)
                if isinstance(event, Stop):
                    if halt := self._halt_for(event):
                        return halt
                    self.resume(event.thread)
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

    def _halt_for(self, stop: Stop) -> Halt | None:
        if stop.reason == "entry" or not self.debuggee.adapter.is_fault(stop.exception):
            return None
        frames = self.debugger.stack(stop.thread)
        frame = next(filter(self.own_path, frames), None)
        point = self._point_of(stop, frames)
        if not point or not frame:
            # A breakpoint that was just removed may still have caught another thread.
            skipped = stop.reason == "breakpoint" or (stop.reason == "exception" and point and self._in_tests())
            return None if skipped else Halt(stop, frames, frame, point)
        first, self._last_seen[stop.thread] = not point.reached, point
        # The debugger may have moved several places to one line.
        here = self._points_at(frames) if point.path else []
        together = [point, *(each for each in here if each is not point and each.condition == point.condition)]
        for each in together:
            each.reached = True
        holds, error = True, ""
        if point.condition and stop.reason != "step":
            try:
                test = self.debuggee.adapter.as_boolean(point.condition)
                holds = self.debugger.evaluate(frame, test).value not in _FALSE
            except Rejected as rejected:
                error = rejected.cause
        if first and point.condition and point.path and not error:
            self.send([point])
        for each in together:
            each.hits += holds
        return Halt(stop, frames, frame, point, error) if holds else None

    def _in_tests(self) -> bool:
        return bool(self.debuggee.target and self.debuggee.target.tests)

    def _points_at(self, frames: list[Frame]) -> list[WantedStop]:
        path = self.own_path(frames[0]) if frames else ""
        live = (point for point in self.points if path and point.path == path and not (point.retired or point.problem))
        return [point for point in live if frames[0].line in (self.placed_line(point), point.line)]

    def _point_of(self, stop: Stop, frames: list[Frame]) -> WantedStop | None:
        live = [point for point in self.points if not point.retired and not point.problem]
        if stop.reason == "exception":
            return next((point for point in live if not point.path), None)
        if not frames or stop.reason != "breakpoint":
            return None
        here = [point for point in live if point.path and point.path == self.own_path(frames[0])]
        return next(iter(self._points_at(frames)), None) or max(
            (point for point in here if point.line <= frames[0].line and not point.reached),
            key=lambda point: point.line,
            default=None,
        )
