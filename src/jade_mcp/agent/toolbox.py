"""The tools that the model is offered, and the way from a call that it wrote to a result."""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from jade_mcp import limits
from jade_mcp.agent.model import ToolCall
from jade_mcp.agent.screen import Screen, worded
from jade_mcp.errors import BadArgument, JadeError, did_you_mean
from jade_mcp.tools.arguments import spelling
from jade_mcp.tools.catalog import bare_name
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.session import Session
from jade_mcp.workspace.text import printable

# The others keep their replies short by themselves.
_READERS = ("read_range", "find", "grep", "diff")
_LARGEST_DEFAULT_BUDGET = 4_000
_NOBODY_TO_ASK = "Not run: it needs the user's leave, and nobody is there to give it. Use the other tools."


class ToolResult(NamedTuple):
    """What a call gave. `images` are data URLs. `is_pending` marks a job that is still running."""

    text: str
    refused: bool = False
    images: Sequence[str] = ()
    is_pending: bool = False


class ToolRequest(NamedTuple):
    """A call on its way to a tool. `room` is the most tokens that its result should take."""

    arguments: Mapping[str, Any]
    cancelled: threading.Event
    room: int


@dataclass(frozen=True)
class OfferedTool:
    """A tool of Jade's, of the agent's own, or of a mounted server. One that `asks` needs the user's leave."""

    name: str
    description: str
    schema: Mapping[str, Any]
    run: Callable[[ToolRequest], ToolResult]
    asks: bool = False
    needs_vision: bool = False


class Interrupted(KeyboardInterrupt):
    """Ctrl+C during a call, which has since ended with `result`."""

    def __init__(self, result: ToolResult) -> None:
        self.result = result


def jade_tools(session: Session) -> Iterator[OfferedTool]:
    for entry in session.profile.listing():
        name = bare_name(entry["name"])
        run = partial(_call_jade, session, name)
        # A checkpoint covers one worktree, so the model is kept to that one.
        properties = {key: value for key, value in entry["inputSchema"]["properties"].items() if key != "root"}
        schema = {**entry["inputSchema"], "properties": properties}
        yield OfferedTool(name, entry["description"], schema, run, asks=name == "run")


def _call_jade(session: Session, name: str, request: ToolRequest) -> ToolResult:
    arguments = dict(request.arguments)
    if any(spelling(key) == "root" and value not in (None, "", ".") for key, value in arguments.items()):
        raise BadArgument("There is no argument root.", "Leave it out: paths are relative to the repository.")
    if name in _READERS:
        asked = arguments.get("budget")
        if request.room < (asked if isinstance(asked, int) else _LARGEST_DEFAULT_BUDGET):
            arguments["budget"] = request.room
    answer = session.call(name, arguments, request.cancelled)
    return ToolResult(answer.text, answer.refused, is_pending=(answer.result or {}).get("status") == "running")


def parse_arguments(call: ToolCall) -> dict[str, Any]:
    try:
        # Models often leave a raw newline in a string, and its meaning is clear.
        arguments = json.loads(call.arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        raise BadArgument(f"The arguments are not valid JSON: {error}.", "Send the call again.") from None
    if not isinstance(arguments, dict):
        raise BadArgument("The arguments must be one JSON object.", "Send the call again.")
    return arguments


def as_recorded(call: ToolCall) -> dict[str, Any]:
    """The call for the conversation. A server would refuse every later request that held malformed arguments."""
    try:
        arguments = json.dumps(parse_arguments(call), ensure_ascii=False)
    except BadArgument:
        arguments = "{}"
    function = {"name": printable(call.name) or "unnamed", "arguments": printable(arguments)}
    return {"id": call.id, "type": "function", "function": function}


class Toolbox:
    """Runs only what it offers, although a `Session` would take any tool's name."""

    def __init__(self, tools: Iterable[OfferedTool], screen: Screen, allow_all: bool) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._screen = screen
        self._allowed = set(self.tools) if allow_all else set()

    def definitions(self, vision: bool) -> list[dict[str, Any]]:
        return [
            {"type": "function", "function": {"name": name, "description": it.description, "parameters": it.schema}}
            for name, it in self.tools.items()
            if vision or not it.needs_vision
        ]

    def call(self, call: ToolCall, room: int) -> ToolResult:
        """A malformed call gets a correction as its result."""
        try:
            tool, arguments = self._named(call.name), parse_arguments(call)
        except BadArgument as error:
            self._screen.call(call.name, {})
            result = ToolResult(worded(error).replace("\n", " "), refused=True)
        else:
            result = self._objection(tool, arguments) or self._run(tool, arguments, room)
        self._screen.result(result.text, result.refused)
        return result

    def _named(self, name: str) -> OfferedTool:
        if tool := self.tools.get(name) or self.tools.get(bare_name(name)):
            return tool
        hint = did_you_mean(name, self.tools)
        raise BadArgument(f"There is no tool {name[:60]!r}{hint}.", f"The tools are {', '.join(self.tools)}.")

    def _objection(self, tool: OfferedTool, arguments: Mapping[str, Any]) -> ToolResult | None:
        """Shows the call, and asks about it if it must."""
        only_pages = tool.name == "run" and set(arguments) == {"continue"}
        if not tool.asks or tool.name in self._allowed or only_pages:
            self._screen.call(tool.name, arguments)
            return None
        if not self._screen.is_attended:
            self._screen.call(tool.name, arguments)
            self._screen.warn(f"  With no terminal to ask at, {tool.name} needs --yes.")
            return ToolResult(_NOBODY_TO_ASK, refused=True)
        try:
            answer = self._screen.ask(tool.name, arguments)
        except KeyboardInterrupt:
            raise Interrupted(ToolResult("It was not run.", refused=True)) from None
        if answer.lower() in ("a", "always"):
            self._allowed.add(tool.name)
        elif answer.lower() not in ("y", "yes"):
            reason = "" if answer.lower() in ("", "n", "no") else f" They said: {answer}"
            return ToolResult(f"Not run: the user declined.{reason}", refused=True)
        return None

    def _run(self, tool: OfferedTool, arguments: Mapping[str, Any], room: int) -> ToolResult:
        def guarded(cancelled: threading.Event) -> ToolResult:
            try:
                return tool.run(ToolRequest(arguments, cancelled, room))
            except JadeError as error:
                return ToolResult(worded(error), refused=True)
            except Exception as error:
                logging.getLogger("jade_mcp").exception("%s failed", tool.name)
                return ToolResult(f"{tool.name} failed: {type(error).__name__}: {error}", refused=True)

        with self._screen.waiting(tool.name):
            return shielded(guarded)


def shielded(work: Callable[[threading.Event], ToolResult]) -> ToolResult:
    """Runs `work`, which must not raise, where Ctrl+C cannot land in the middle of an edit. Ctrl+C cancels it."""
    cancelled = threading.Event()
    done: Future[ToolResult] = Future()
    worker = threading.Thread(target=lambda: done.set_result(work(cancelled)), daemon=True)
    try:
        worker.start()
        return _awaited(done)
    except KeyboardInterrupt:
        cancelled.set()
        # The model must hear what was written. A second Ctrl+C gives up on that.
        raise Interrupted(_awaited(done)) from None


def _awaited(future: Future[ToolResult]) -> ToolResult:
    # A signal that lands on another thread does not wake this one.
    while True:
        try:
            return future.result(0.1)
        except TimeoutError:
            continue


def fitted(text: str, room: int) -> str:
    """For a result that has no paging of its own."""
    shown = clip(text, min(room * limits.BYTES_PER_TOKEN, limits.REPLY_BYTES))
    return text if shown == text else f"{shown}\n(Cut: {len(shown):,} of {len(text):,} characters.)"
