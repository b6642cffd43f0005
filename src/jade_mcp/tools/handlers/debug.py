"""debug: a program held at a breakpoint between calls."""

from typing import Literal, TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime import loopback, points, snapshots
from jade_mcp.runtime.debuggers.interface import StepKind
from jade_mcp.runtime.debuggers.wire import Disconnected
from jade_mcp.runtime.debugging import DebugSession, Progress
from jade_mcp.runtime.loopback import HttpRequest
from jade_mcp.scopes.executing import Executing
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted, dotted
from jade_mcp.tools.stops import StopEntry, clipped, response_items, response_line, stop_item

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


class DebugResult(TypedDict):
    state: Literal["running", "stopped", "ended"]


class ValueEntry(TypedDict):
    """A variable, a member or an expression, with its value."""

    name: str
    value: str


DebugItem = Item[StopEntry | ValueEntry]
DebugReply = Reply[DebugResult, StopEntry | ValueEntry]


@tool(DebugArguments, budget=2000, open_world=True)
def debug(args: DebugArguments, call: Call) -> DebugReply:
    """Step through a program when probe is not enough. Arguments as for probe and app."""
    executing = call.worktree.executing
    if args.request and args.action not in ("launch", "attach", "wait", "continue"):
        raise BadArgument("request goes with launch, attach, wait or continue")
    if args.at and args.action not in ("launch", "attach", "break", "clear"):
        raise BadArgument("at goes with launch, attach, break or clear")
    request = HttpRequest.parse(args.request, args.headers, args.body) if args.request else None
    wanted = [points.resolve(executing.launcher, at, args.condition) for at in args.at]
    with executing.debugging.turn():
        deadline = Deadline(min(args.timeout_seconds, limits.MAX_WAIT_SECONDS), call.cancelled)
        if args.action in ("launch", "attach"):
            return _start(executing, args, wanted, request, deadline)
        session = executing.debugging.current()
        session.http_port = _http_port(args, session.http_port)
        try:
            match args.action:
                case "break" | "clear":
                    change = session.inspection.add if args.action == "break" else session.inspection.remove
                    change(wanted)
                    items = _breakpoints(session)
                    return Reply(counted(len(items), "breakpoint"), items, durable=True)
                case "threads":
                    return _threads(session)
                case "stack":
                    frames = session.frames(args.thread)
                    lines = snapshots.stack_lines(session.inspection, frames, numbered=True)
                    return Reply(counted(len(frames), "frame"), [Item(line) for line in lines], durable=True)
                case "variables":
                    return _variables(session, args)
                case "eval":
                    return _evaluated(session, args)
                case "detach":
                    return Reply(f"detached · {session.shown} {executing.debugging.detach()}")
                case "step":
                    session.step(args.thread, args.step)
                case "continue":
                    session.resume(args.thread)
                case "pause":
                    session.pause(args.thread)
            progress = executing.debugging.advance(request, args.eval, deadline)
        except Disconnected:
            # The debugger went away in the middle of a request, so the last stop no longer holds.
            session.halt = None
            progress = executing.debugging.advance(None, (), deadline)
        return _progress(session, progress, deadline, first=False)


def _http_port(args: DebugArguments, known: int | None) -> int | None:
    if args.request and not (args.ready_port or known):
        raise BadArgument("request needs readyPort, the port that the program serves HTTP on")
    return args.ready_port or known


def _start(
    executing: Executing,
    args: DebugArguments,
    wanted: list[points.WantedStop],
    request: HttpRequest | None,
    deadline: Deadline,
) -> DebugReply:
    debugging, launcher = executing.debugging, executing.launcher
    debugging.require_idle()
    # A wait of zero means "do not wait for a stop", which still leaves the program to be started.
    starting = Deadline(deadline.seconds or limits.DEFAULT_WAIT_SECONDS, deadline.cancelled)
    app = executing.apps.get(args.name) if args.action == "attach" and not args.port else None
    port = _http_port(args, app.recipe.ready_port if app else None)
    if args.action == "launch":
        executing.apps.require_free(port)
        target = launcher.target(args.file, args.test, args.program, args.args, starting)
        session = debugging.begin(launcher.launch(target, starting), wanted, target.shown)
    elif app:
        session = debugging.attach_to_app(app, wanted, starting)
    elif args.port and args.language:
        debuggee = launcher.attach(args.language, args.port, starting)
        session = debugging.begin(debuggee, wanted, f"the program on port {args.port}")
    else:
        raise BadArgument("port needs language: python, node or java")
    session.http_port = port
    # A server will not stop until it is sent something, so there is nothing to wait for yet.
    if not request and (args.action == "attach" or (port and not session.stops_before_serving(starting))):
        closed = f"port {port} is not open yet" if port and not loopback.is_listening(port) else ""
        headline = dotted("running", session.shown, closed)
        return Reply(headline, _breakpoints(session), data=DebugResult(state="running"), durable=True)
    return _progress(session, debugging.advance(request, args.eval, deadline), deadline, first=True)


def _progress(session: DebugSession, progress: Progress, deadline: Deadline, first: bool) -> DebugReply:
    items: list[DebugItem] = []
    if progress.ending:
        result = DebugResult(state="ended")
        headline = f"ended · {progress.ending}" if session.launched else str(progress.ending)
        items += [Item("", detail) for detail in progress.ending.details]
    elif progress.stop:
        stop, snapshot = progress.stop
        result, headline = DebugResult(state="stopped"), f"stopped · {stop.reason} · thread {stop.thread}"
        items.append(stop_item(snapshot))
    else:
        result = DebugResult(state="running")
        headline = "running" if progress.response else f"running · no stop in {deadline.seconds:g} s"
    if isinstance(progress.response, Unavailable):
        items.append(Item(progress.response.cause))
    elif progress.response:
        items += [Item(f"response: {response_line(progress.response)}"), *response_items(progress.response)]
    notes = [f"The request was not sent: {progress.unsent}."] if progress.unsent else []
    if first or not progress.stop:
        inspection = session.inspection
        notes += [f"{point.name}: {note}" for point in inspection.points if (note := inspection.placement_note(point))]
    return Reply(headline, items, notes=notes, data=result, durable=True)


def _breakpoints(session: DebugSession) -> list[DebugItem]:
    items: list[DebugItem] = []
    for point in session.inspection.points:
        name = f"{point.name} if {point.condition}" if point.condition else point.name
        items.append(Item(dotted(name, session.inspection.placement_note(point))))
    return items


def _threads(session: DebugSession) -> DebugReply:
    stopped = session.halt.stop.thread if session.halt else None
    threads = session.inspection.debugger.threads()
    lines = [f"{key} {name} (stopped)" if key == stopped else f"{key} {name}" for key, name in threads.items()]
    return Reply(counted(len(lines), "thread"), [Item(line) for line in lines], durable=True)


def _evaluated(session: DebugSession, args: DebugArguments) -> DebugReply:
    if not args.eval:
        raise BadArgument("eval needs expressions in eval")
    debugger, frame = session.inspection.debugger, session.frame(args.thread, args.frame)
    values = {each: snapshots.evaluated(debugger, frame, each) for each in args.eval}
    return Reply("", [_value_item(name, value) for name, value in values.items()], durable=True)


def _variables(session: DebugSession, args: DebugArguments) -> DebugReply:
    debugger, frame = session.inspection.debugger, session.frame(args.thread, args.frame)
    values = snapshots.member_values(debugger, frame, args.eval) or snapshots.local_values(debugger, frame)
    items = [_value_item(name, clipped(value, _VALUE_CHARACTERS)) for name, value in values.items()]
    return Reply(f"{counted(len(items), 'variable')} in {frame.name}", items, durable=True)


def _value_item(name: str, value: str) -> DebugItem:
    return Item(f"{name} = {value}", data=ValueEntry(name=name, value=value))
