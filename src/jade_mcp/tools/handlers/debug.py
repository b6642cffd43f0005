"""debug: a program held at a breakpoint between calls."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument, NotFound, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime import loopback, points, snapshots
from jade_mcp.runtime.debuggers.interface import Ended, StepKind, Variable
from jade_mcp.runtime.debuggers.wire import Disconnected
from jade_mcp.runtime.debugging import DebugSession
from jade_mcp.runtime.launching import Debuggee
from jade_mcp.scopes.executing import Executing
from jade_mcp.tools.base import Arguments, Call, Tool
from jade_mcp.tools.reply import Item, Reply, counted
from jade_mcp.tools.stops import clipped, response_items, response_line, stop_item
from jade_mcp.workspace.workspace import Workspace

_VALUE_CHARACTERS = 500


class DebugArguments(Arguments):
    action: Literal[
        "launch",
        "attach",
        "break",
        "clear",
        "wait",
        "continue",
        "step",
        "pause",
        "threads",
        "stack",
        "variables",
        "eval",
        "detach",
    ]
    at: list[str] = Field(default=[])
    condition: str = ""
    eval: list[str] = Field(default=[])
    file: str = ""
    test: str = ""
    program: str = ""
    args: list[str] = Field(default=[])
    name: str = Field(default="", description="App to attach to")
    port: int | None = Field(default=None, ge=1, le=65535, description="Or a debug port")
    language: Literal["python", "node", "java"] | None = None
    ready_port: int | None = Field(default=None, ge=1, le=65535)
    request: str = Field(default="", description="GET /path")
    headers: list[str] = Field(default=[])
    body: str | None = None
    step: StepKind = "over"
    thread: int | None = None
    frame: int | None = None
    timeout_seconds: float = Field(default=limits.DEFAULT_WAIT_SECONDS, ge=0)


class DebugActions:
    def __init__(self, workspace: Workspace, executing: Executing) -> None:
        self._workspace = workspace
        self._debugging = executing.debugging
        self._targets = executing.targets
        self._launcher = executing.launcher
        self._apps = executing.apps
        self._outcomes = executing.outcomes

    def run(self, args: DebugArguments, deadline: Deadline) -> Reply:
        if args.request and args.action not in ("launch", "attach", "wait", "continue"):
            raise BadArgument("request goes with launch, attach, wait or continue")
        request = loopback.Request.parse(args.request, args.headers, args.body) if args.request else None
        if args.action in ("launch", "attach"):
            return self._start(args, request, deadline)
        session = self._debugging.current()
        if args.at and args.action not in ("break", "clear"):
            raise BadArgument("at goes with launch, attach, break or clear")
        try:
            return self._act(session, args, request, deadline)
        except Disconnected:
            session.halt = None
            return self._waited(session, args, None, deadline)

    def _act(
        self, session: DebugSession, args: DebugArguments, request: loopback.Request | None, deadline: Deadline
    ) -> Reply:
        inspection, debugger = session.inspection, session.inspection.debugger
        if request and not (args.ready_port or session.http_port):
            raise BadArgument("request needs readyPort, the port that the program serves HTTP on")
        match args.action:
            case "break":
                inspection.add(self._points(args))
                return _breakpoints(session)
            case "clear":
                self._clear(session, args)
                return _breakpoints(session)
            case "threads":
                threads = debugger.threads()
                stopped = session.halt.stop.thread if session.halt else None
                items = [Item(f"{key} {name}" + " (stopped)" * (key == stopped)) for key, name in threads.items()]
                return Reply(counted(len(threads), "thread"), items, durable=True)
            case "stack":
                frames = session.frames(args.thread)
                items = [Item(line) for line in snapshots.folded(inspection, frames, numbered=True)]
                return Reply(counted(len(frames), "frame"), items, durable=True)
            case "variables":
                return _variables(session, args)
            case "eval":
                if not args.eval:
                    raise BadArgument("eval needs expressions in eval")
                frame = session.frame(args.thread, args.frame)
                values = {each: snapshots.evaluated(debugger, frame, each) for each in args.eval}
                items = [
                    Item(f"{name} = {value}", data={"name": name, "value": value}) for name, value in values.items()
                ]
                return Reply("", items, durable=True)
            case "detach":
                gone = session.has_ended()
                self._debugging.close()
                fate = "had already ended" if gone else "was ended" if session.launched else "runs on"
                return Reply(f"detached · {session.shown} {fate}")
            case "step":
                inspection.step(_stopped_thread(session, args), args.step)
                session.halt = None
            case "continue" if session.halt:
                inspection.resume(_stopped_thread(session, args))
                session.halt = None
            case "pause" if not session.halt:
                if args.thread is not None:
                    session.require_thread(args.thread)
                debugger.pause(args.thread)
        return self._waited(session, args, request, deadline)

    def _points(self, args: DebugArguments) -> list[points.WantedStop]:
        return [points.resolve(self._workspace, at, args.condition) for at in args.at]

    def _clear(self, session: DebugSession, args: DebugArguments) -> None:
        inspection = session.inspection
        existing = {(point.path, point.line) for point in inspection.points}
        places = {(point.path, point.line): point.name for point in self._points(args)}
        if missing := [name for place, name in places.items() if place not in existing]:
            raise NotFound(f"no breakpoint at {missing[0]}")
        cleared = [point for point in inspection.points if not places or (point.path, point.line) in places]
        inspection.points = [point for point in inspection.points if point not in cleared]
        inspection.send(cleared)

    def _start(self, args: DebugArguments, request: loopback.Request | None, deadline: Deadline) -> Reply:
        self._debugging.require_idle()
        wanted = self._points(args)
        # A wait of zero means "do not wait for a stop", which still leaves the program to be started.
        starting = Deadline(deadline.seconds or limits.DEFAULT_WAIT_SECONDS, deadline.cancelled)
        app = self._apps.get(args.name) if args.action == "attach" and not args.port else None
        http_port = args.ready_port or (app.recipe.ready_port if app else None)
        if request and not http_port:
            raise BadArgument("request needs readyPort, the port that the program serves HTTP on")
        if args.action == "launch":
            self._apps.require_free(http_port)
            target = self._targets.chosen(args.file, args.test, args.program, args.args, starting)
            debuggee, shown = self._launcher.launch(target, starting), target.shown
        elif app:
            if not app.debug_port or app.running.status() is not None:
                raise Unavailable(f"{app.recipe.name} has no debug port open", "Start its program with debug=true.")
            debugger = self._launcher.attach(app.target.platform, app.debug_port, starting, None, app.target)
            debuggee, shown = Debuggee(debugger), app.recipe.name
        else:
            if not (args.port and args.language):
                raise BadArgument("port needs language: python, node or java")
            debuggee = Debuggee(self._launcher.attach(args.language, args.port, starting))
            shown = f"the program on port {args.port}"
        session = self._debugging.begin(debuggee, wanted, shown, http_port, app)
        # A server will not stop until it is sent something, so there is nothing to wait for yet.
        if not request and (args.action == "attach" or (http_port and not self._until_listening(session, starting))):
            closed = (
                f" · port {http_port} is not open yet" if http_port and not loopback.is_listening(http_port) else ""
            )
            return replace(_breakpoints(session), headline=f"running · {shown}{closed}", data={"state": "running"})
        return self._waited(session, args, request, deadline)

    def _until_listening(self, session: DebugSession, deadline: Deadline) -> bool:
        """Wait for the HTTP port. True if a stop or the end came first."""
        while session.http_port and not loopback.is_listening(session.http_port) and (seconds := deadline.slice()):
            if session.wait(Deadline(seconds, deadline.cancelled)):
                return True
        return False

    def _waited(
        self, session: DebugSession, args: DebugArguments, request: loopback.Request | None, deadline: Deadline
    ) -> Reply:
        session.http_port = args.ready_port or session.http_port
        notes = []
        if request and session.http_port:
            if session.response and not session.response.done():
                notes.append("The request was not sent: the previous one is still unanswered.")
            elif self._until_listening(session, deadline):
                notes.append("The request was not sent: the program stopped before its port was open.")
            else:
                session.response = loopback.send_in_background(session.http_port, request)
        event = session.wait(deadline)
        items = []
        if isinstance(event, Ended):
            outcome = self._outcomes.of(session.inspection.debuggee, event, session.started, deadline)
            self._debugging.close()
            headline, state = f"ended · {outcome}" if session.launched else str(outcome), "ended"
            items = [Item("", detail) for detail in outcome.details]
        elif event:
            snapshot = snapshots.take(self._workspace, session.inspection, event, args.eval)
            headline, state = f"stopped · {event.stop.reason} · thread {event.stop.thread}", "stopped"
            items = [stop_item(snapshot)]
        else:
            answered = session.response and session.response.done()
            headline, state = "running" + f" · no stop in {deadline.seconds:g} s" * (not answered), "running"
        if state != "stopped" or args.action in ("launch", "attach"):
            standings = ((point, session.inspection.standing(point)) for point in session.inspection.points)
            notes += [f"{point.name}: {standing}" for point, standing in standings if standing]
        return Reply(headline, items + _answer(session), notes=notes, data={"state": state}, durable=True)


def _stopped_thread(session: DebugSession, args: DebugArguments) -> int:
    thread = session.stopped().stop.thread
    if args.thread not in (None, thread):
        raise BadArgument(f"only thread {thread}, which stopped, can {args.action}")
    return thread


def _answer(session: DebugSession) -> list[Item]:
    if not (session.response and session.response.done()):
        return []
    pending, session.response = session.response, None
    try:
        response = pending.result()
    except Unavailable as error:
        return [Item(error.cause)]
    return [Item(f"response: {response_line(response)}"), *response_items(response)]


def _breakpoints(session: DebugSession) -> Reply:
    items = []
    for point in session.inspection.points:
        facts = [point.name + f" if {point.condition}" * bool(point.condition), session.inspection.standing(point)]
        items.append(Item(" · ".join(filter(None, facts))))
    return Reply(counted(len(items), "breakpoint"), items, durable=True)


def _variables(session: DebugSession, args: DebugArguments) -> Reply:
    """The frame's locals, or the members of the expressions' values."""
    debugger, frame = session.inspection.debugger, session.frame(args.thread, args.frame)
    values = {} if args.eval else snapshots.local_values(debugger, frame)
    for expression in args.eval:
        value = debugger.evaluate(frame, expression)
        members: list[Variable] = debugger.members(value) or [value]
        prefix = f"{expression} " * (len(args.eval) > 1)
        values |= {prefix + member.name: snapshots.summary(debugger, member) for member in members}
    shown = {name: clipped(value, _VALUE_CHARACTERS) for name, value in values.items()}
    items = [Item(f"{name} = {value}", data={"name": name, "value": value}) for name, value in shown.items()]
    return Reply(f"{counted(len(items), 'variable')} in {frame.name}", items, durable=True)


def debug(args: DebugArguments, call: Call) -> Reply:
    with call.worktree.executing.debugging.turn():
        return DebugActions(call.worktree.workspace, call.worktree.executing).run(
            args, Deadline(min(args.timeout_seconds, limits.MAX_WAIT_SECONDS), call.cancelled)
        )


TOOLS = [
    Tool(
        "debug",
        "Step through a program when probe is not enough. Arguments as for probe and app.",
        DebugArguments,
        debug,
        budget=2000,
    )
]
