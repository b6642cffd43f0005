"""The one interactive debugging session of a worktree."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from jade_mcp.errors import BadArgument, NotFound, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime import loopback, snapshots
from jade_mcp.runtime.adapter import Debuggee
from jade_mcp.runtime.apps import App
from jade_mcp.runtime.debuggers.interface import Ended, Frame, StepKind, Stop
from jade_mcp.runtime.inspection import Halt, Inspection
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.runtime.loopback import HttpRequest, HttpResponse
from jade_mcp.runtime.outcomes import RunEnding, judge_ending
from jade_mcp.runtime.points import WantedStop
from jade_mcp.runtime.running import on_failure
from jade_mcp.runtime.snapshots import Snapshot


@dataclass(frozen=True)
class Progress:
    """Where the program stands after a wait. With neither `stop` nor `ending`, it is running."""

    stop: tuple[Stop, Snapshot] | None
    ending: RunEnding | None
    response: HttpResponse | Unavailable | None  # to a request of this call or an earlier one
    unsent: str  # why this call's request was not sent


@dataclass
class DebugSession:
    """A program under a debugger between calls. It is stopped while there is a `halt`."""

    inspection: Inspection
    shown: str
    app: App | None
    http_port: int | None = None
    started: float = field(default_factory=time.time)
    halt: Halt | None = None
    response: Future[HttpResponse] | None = None

    @property
    def launched(self) -> bool:
        return self.inspection.debuggee.target is not None

    def has_ended(self) -> bool:
        if self.app:
            return self.app.running.status() is not None
        return isinstance(self.inspection.wait(Deadline(0)), Ended)

    def _stopped(self) -> Halt:
        if not self.halt:
            raise BadArgument("the program is running, not stopped", "Use wait or pause first.")
        return self.halt

    def step(self, thread: int | None, kind: StepKind) -> None:
        self.inspection.step(self._stopped_thread(thread, "step"), kind)
        self.halt = None

    def resume(self, thread: int | None) -> None:
        if self.halt:
            self.inspection.resume(self._stopped_thread(thread, "continue"))
            self.halt = None

    def pause(self, thread: int | None) -> None:
        if not self.halt:
            if thread is not None:
                self._require_thread(thread)
            self.inspection.debugger.pause(thread)

    def _stopped_thread(self, asked: int | None, action: str) -> int:
        thread = self._stopped().stop.thread
        if asked not in (None, thread):
            raise BadArgument(f"only thread {thread}, which stopped, can {action}")
        return thread

    def frames(self, thread: int | None) -> list[Frame]:
        halt = self._stopped()
        if thread is None or thread == halt.stop.thread:
            return halt.frames
        self._require_thread(thread)
        return self.inspection.debugger.stack(thread)

    def _require_thread(self, thread: int) -> None:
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
            if isinstance(event, Halt):
                self.halt = event
            elif event or not seconds or (self.response and self.response.done()):
                return event
        return self.halt

    def stops_before_serving(self, deadline: Deadline) -> bool:
        """Wait for the HTTP port. True if a stop or the end came first."""
        while self.http_port and not loopback.is_listening(self.http_port) and (seconds := deadline.slice()):
            if self.wait(Deadline(seconds, deadline.cancelled)):
                return True
        return False

    def send(self, request: HttpRequest, deadline: Deadline) -> str:
        """Send it without waiting for the answer, or say why not."""
        assert self.http_port
        if self.response and not self.response.done():
            return "the previous one is still unanswered"
        if self.stops_before_serving(deadline):
            return "the program stopped before its port was open"
        self.response = loopback.send_in_background(self.http_port, request)
        return ""

    def take_response(self) -> HttpResponse | Unavailable | None:
        if not (self.response and self.response.done()):
            return None
        answered, self.response = self.response, None
        try:
            return answered.result()
        except Unavailable as error:
            return error


class Debugging:
    """Begins a worktree's debugging session, moves it on from call to call, and ends it."""

    def __init__(self, launcher: DebugLauncher) -> None:
        self._launcher = launcher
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

    def attach_to_app(self, app: App, points: list[WantedStop], deadline: Deadline) -> DebugSession:
        if not app.debug_port or app.running.status() is not None:
            raise Unavailable(f"{app.recipe.name} has no debug port open", "Start its program with debug=true.")
        debuggee = self._launcher.attach(app.target.adapter, app.debug_port, deadline, app.target.invocation.env)
        return self.begin(debuggee, points, app.recipe.name, app)

    def advance(self, request: HttpRequest | None, expressions: Sequence[str], deadline: Deadline) -> Progress:
        """Send the request, if any, and wait. A program that ends takes the session with it."""
        session, stop, ending = self.current(), None, None
        unsent = session.send(request, deadline) if request else ""
        event = session.wait(deadline)
        if isinstance(event, Ended):
            debuggee = session.inspection.debuggee
            ending = judge_ending(self._launcher.environments, debuggee, event, session.started, deadline)
            self.close()
        elif event:
            stop = event.stop, snapshots.take(session.inspection, event, expressions)
        return Progress(stop, ending, session.take_response(), unsent)

    def detach(self) -> str:
        """End the session, and say what became of the program."""
        session = self.current()
        with contextlib.closing(self):
            if session.has_ended():
                return "had already ended"
            return "was ended" if session.launched else "runs on"

    def begin(self, debuggee: Debuggee, points: list[WantedStop], shown: str, app: App | None = None) -> DebugSession:
        self._session = session = DebugSession(Inspection(self._launcher.workspace, debuggee), shown, app)
        if app:
            app.debugger = debuggee.debugger
        with on_failure(self.close):
            session.inspection.add(points)
            debuggee.debugger.begin()
        return session

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.inspection.debuggee.end()
            if session.app and session.app.debugger is session.inspection.debugger:
                session.app.debugger = None
