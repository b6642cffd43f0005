"""app: a long-running program."""

from typing import Literal, TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime import loopback
from jade_mcp.runtime.apps import App, Recipe
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted, dotted
from jade_mcp.tools.stops import clipped, response_items, response_line

_LOG_LINES = 50
_LINES_ON_FAILURE = 30
_LINES_OTHERWISE = 5
_LINE_CHARACTERS = 1000
_PAGE_BYTES = 7000


class AppArguments(Arguments):
    action: Literal["start", "status", "logs", "request", "restart", "stop"]
    name: str = Field(default="", description="Declared command, or label")
    program: str = Field(default="", description="File, jar or main class")
    args: list[str] = Field(default=[])
    ready_port: int | None = Field(default=None, ge=1, le=65535)
    debug: bool = Field(default=False, description="Allow debug attach")
    request: str = Field(default="", description="GET /path")
    headers: list[str] = Field(default=[])
    body: str | None = None
    lines: int = Field(default=_LOG_LINES, ge=1)
    full: bool = Field(default=False, description="Restart without hot swap")
    timeout_seconds: float = Field(default=limits.DEFAULT_WAIT_SECONDS, gt=0)


class AppResult(TypedDict, total=False):
    """`request` gives the last two fields. A list of apps has the others in each entry."""

    state: str
    name: str
    pid: int
    exit: int | None
    port: int | None
    status: int
    headers: dict[str, str]


@tool(AppArguments, budget=2000, open_world=True)
def app(args: AppArguments, call: Call) -> Reply[AppResult, AppResult]:
    """Start a server and wait for its port, read its log, send it an HTTP request, restart it (Java: hot swap)
    or stop it.
    """
    apps = call.worktree.executing.apps
    deadline = Deadline(min(args.timeout_seconds, limits.MAX_WAIT_SECONDS), call.cancelled)
    name = args.name or args.program
    match args.action:
        case "start":
            if not name:
                raise BadArgument("start needs name, a declared command, or program")
            return _state(apps.start(Recipe(name, args.program, args.args, args.ready_port, args.debug), deadline))
        case "restart":
            if args.args or args.ready_port or args.debug:
                raise BadArgument("restart keeps args, readyPort and debug", "To change them, stop and start.")
            return _state(*apps.restart(name, args.full, deadline))
        case "status" if not name and len(apps.all()) != 1:
            states = [_state(each) for each in apps.all()]
            return Reply(counted(len(states), "app"), [Item(state.headline, data=state.data) for state in states])
        case "status":
            return _state(apps.get(name))
        case "logs":
            return _logs(apps.get(name), args.lines if "lines" in args.model_fields_set else None)
        case "request":
            return _request(apps.get(name), args, deadline)
        case "stop":
            before = apps.get(name).running.status()
            stopped = apps.stop(name)
            had = "" if before is None else f" · it had already exited with status {before}"
            return Reply(f"stopped · {stopped.recipe.name}{had}", data={"state": "stopped"})


def _state(found: App, done: str = "") -> Reply[AppResult, AppResult]:
    state, status, port = found.state(), found.running.status(), found.recipe.ready_port
    facts = [state, found.recipe.name, done, f"pid {found.running.pid}" if status is None else f"exit {status}"]
    if status is None:
        waiting = " is not open yet" if state == "starting" else ""
        facts.append(f"port {port}{waiting}" if port else "no readyPort to wait for")
    elif state == "failed" and not status:
        facts.append(f"it ended before port {port} was seen open; a server must stay in the foreground")
    count = {"ready": 0, "failed": _LINES_ON_FAILURE}.get(state, _LINES_OTHERWISE)
    return Reply(
        dotted(*facts),
        _log_items(_newest(found.running.log.tail(count)) if count else []),
        notes=found.target.notes,
        data={"state": state, "name": found.recipe.name, "pid": found.running.pid, "exit": status, "port": port},
        durable=True,
    )


def _logs(found: App, count: int | None) -> Reply[AppResult, AppResult]:
    lines = found.running.log.tail(limits.APP_LOG_BYTES)
    count = count or len(_newest(lines[-_LOG_LINES:]))
    shown = counted(len(lines), "line") if len(lines) <= count else f"last {count:,} of {len(lines):,} lines"
    dropped = f"{found.running.log.dropped:,} older bytes dropped" if found.running.log.dropped else ""
    headline = dotted(found.state(), found.recipe.name, shown, dropped)
    return Reply(headline, _log_items(lines[-count:]), unit="lines", durable=True)


def _newest(lines: list[str]) -> list[str]:
    """As many of the last lines as fit one page, so that a crash is never left behind `continue`."""
    sizes = [len(clipped(line, _LINE_CHARACTERS).encode()) + 1 for line in lines]
    return next(lines[first:] for first in range(len(lines) + 1) if sum(sizes[first:]) <= _PAGE_BYTES)


def _log_items(lines: list[str]) -> list[Item[AppResult]]:
    return [Item(clipped(line, _LINE_CHARACTERS)) for line in lines if line.strip()]


def _request(found: App, args: AppArguments, deadline: Deadline) -> Reply[AppResult, AppResult]:
    request = loopback.HttpRequest.parse(args.request or "/", args.headers, args.body)
    if (status := found.running.status()) is not None:
        tail = "\n".join(found.running.log.tail())
        raise Unavailable(f"{found.recipe.name} has exited with status {status}", "Restart it.", detail=tail)
    if not found.recipe.ready_port:
        raise BadArgument(f"{found.recipe.name} has no known port", "Stop it, and start it with readyPort.")
    response = loopback.send(found.recipe.ready_port, request, deadline.seconds)
    data = AppResult(status=response.status, headers=response.headers)
    return Reply(response_line(response), response_items(response), data=data, durable=True)
