"""The one interactive debugging session of a worktree."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from jade_mcp.errors import BadArgument, NotFound, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.apps import App
from jade_mcp.runtime.debuggers.interface import Ended, Frame
from jade_mcp.runtime.inspection import Halt, Inspection
from jade_mcp.runtime.launching import Debuggee
from jade_mcp.runtime.loopback import Response
from jade_mcp.runtime.points import WantedStop
from jade_mcp.workspace.workspace import Workspace


@dataclass
class DebugSession:
    inspection: Inspection
    shown: str
    http_port: int | None
    app: App | None
    started: float = field(default_factory=time.time)
    halt: Halt | None = None
    response: Future[Response] | None = None

    @property
    def launched(self) -> bool:
        return self.inspection.debuggee.target is not None

    def has_ended(self) -> bool:
        if self.app:
            return self.app.running.status() is not None
        return isinstance(self.inspection.wait(Deadline(0)), Ended)

    def stopped(self) -> Halt:
        if not self.halt:
            raise BadArgument("the program is running, not stopped", "Use wait or pause first.")
        return self.halt

    def frames(self, thread: int | None) -> list[Frame]:
        halt = self.stopped()
        if thread is None or thread == halt.stop.thread:
            return halt.frames
        self.require_thread(thread)
        return self.inspection.debugger.stack(thread)

    def require_thread(self, thread: int) -> None:
        if thread not in self.inspection.debugger.threads():
            raise NotFound(f"no thread {thread}", "threads lists them.")

    def frame(self, thread: int | None, number: int | None) -> Frame:
        frames = self.frames(thread)
        if number is None:
            number = next((at for at, frame in enumerate(frames) if self.inspection.own_path(frame)), 0)
        if not 0 <= number < len(frames):
            raise NotFound(f"no frame {number}; the stack has {len(frames)}")
        return frames[number]

    def wait(self, deadline: Deadline) -> Halt | Ended | None:
        """Until the next stop, the end, the deadline, or the answer to a request that was sent."""
        while not self.halt:
            event = self.inspection.wait(Deadline(seconds := deadline.slice(), deadline.cancelled))
            if not isinstance(event, Halt):
                if event or not seconds or (self.response and self.response.done()):
                    return event
                continue
            self.halt = event
        return self.halt


class Debugging:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._session: DebugSession | None = None
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return self._session is not None

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=5):
            raise Unavailable("another debug call is still waiting", "Let it finish, or cancel it.")
        try:
            yield
        finally:
            self._lock.release()

    def current(self) -> DebugSession:
        if not self._session:
            raise NotFound("nothing is being debugged", "Use launch or attach first.")
        return self._session

    def require_idle(self) -> None:
        if self._session and self._session.app and not self._session.app.debugger:
            self.close()
        if self._session:
            raise BadArgument(f"{self._session.shown} is already being debugged", "Use detach first.")

    def begin(
        self, debuggee: Debuggee, points: list[WantedStop], shown: str, http_port: int | None, app: App | None = None
    ) -> DebugSession:
        self._session = session = DebugSession(Inspection(self._workspace, debuggee), shown, http_port, app)
        if app:
            app.debugger = debuggee.debugger
        try:
            session.inspection.add(points)
            debuggee.debugger.begin()
        except BaseException:
            self.close()
            raise
        return session

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.inspection.debuggee.end()
            if session.app and session.app.debugger is session.inspection.debugger:
                session.app.debugger = None
