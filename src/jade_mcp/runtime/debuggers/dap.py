"""A debugger that speaks the Debug Adapter Protocol."""

import contextlib
import os
import queue
import re
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import IO

from jade_mcp import limits
from jade_mcp.errors import JadeError, OverLimit
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.platform.spelling import without_links
from jade_mcp.runtime import loopback
from jade_mcp.runtime.debuggers.interface import (
    NO_CODE,
    Breakpoint,
    Debugger,
    Ended,
    Frame,
    Placement,
    Rejected,
    StepKind,
    Stop,
    Variable,
)
from jade_mcp.runtime.debuggers.wire import Exchange, Json, awaited, framed, read_dap
from jade_mcp.runtime.running import Invocation, Log, on_failure

_STEPS = {"over": "next", "into": "stepIn", "out": "stepOut"}
_PANIC = "a panic"
_NOT_LOCAL = re.compile(r"global|regist|static", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """What one adapter needs that the protocol leaves open."""

    request: str
    arguments: Json
    exception_filters: Sequence[str] = ()
    # Functions that every panic passes through, where the language has no exceptions to filter.
    panic_functions: Sequence[str] = ()
    # Expressions for the signal that stopped or killed the program, where the adapter names none.
    stop_signal: str = ""
    exit_signal: str = ""
    exit_report: str = ""  # a pattern for the output that holds the exit status, where no event does
    relays_output: bool = False
    takes_end_line: bool = False
    # It sends an event for each thread of one stop, and resuming any resumes all.
    announces_each_thread: bool = False
    # Where it tells of one thread for each stop, this finds the others that may stand at a breakpoint.
    bystanders: Callable[[Debugger, int], list[int]] | None = None
    refusals: Mapping[str, str] = field(default_factory=dict)  # its words for refusing a breakpoint, and Jade's
    padding: str = ""  # a pattern for what it adds to the text of errors and exceptions
    hidden_members: tuple[str, ...] = ()  # how the names of its made-up members begin
    hidden_locals: str = ""  # a pattern for the `name=value` of locals that are only noise
    opaque_values: str = ""
    child_event: str = ""  # tells of a child process that waits for a connection of its own


@dataclass(frozen=True)
class Channel:
    """The two directions of a connection to an adapter."""

    reader: IO[bytes]
    write: Callable[[bytes], object]
    close: Callable[[], None]


def launch_arguments(invocation: Invocation) -> Json:
    program, *args = invocation.command
    return {"program": program, "args": args, "cwd": str(invocation.cwd)}


def over_port(port: int) -> Channel:
    connection = loopback.connect(port)

    def close() -> None:
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
        connection.close()

    def write(data: bytes) -> None:
        connection.sendall(data)
        # An adapter that sends its answer in parts waits 40 ms for each delayed acknowledgement.
        if sys.platform == "linux":
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    return Channel(connection.makefile("rb"), write, close)


def over_stdio(children: Children, adapter: Invocation, log: Log) -> Channel:
    child = children.start(adapter.command, cwd=adapter.cwd, env=adapter.env, stdin=subprocess.PIPE)
    log.follow(child.stderr)
    stdin = child.stdin
    assert stdin and child.stdout

    def write(data: bytes) -> None:
        stdin.write(data)
        stdin.flush()

    def close() -> None:
        children.end(child)
        with contextlib.suppress(OSError):
            stdin.close()

    return Channel(child.stdout, write, close)


class DapDebugger(Debugger):
    """Drives any adapter, given its dialect."""

    def __init__(self, link: Channel, dialect: Dialect, log: Log, deadline: Deadline) -> None:
        super().__init__(log)
        self.new_children: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self._link = link
        self._dialect = dialect
        self.opaque_values += f"|{dialect.opaque_values}"
        self._initialized = threading.Event()
        self._status: int | None = None
        self._placed: dict[tuple[str, int], Json] = {}
        self._updates: dict[int, Json] = {}
        self._panic_ids: set[int] = set()
        self._exchange = Exchange(
            read_dap(link.reader),
            lambda message: link.write(framed(message)),
            ("seq", "request_seq"),
            self._on_event,
            lambda: self._events.put(Ended(self._status)),
        )
        with on_failure(link.close):
            self._connect(deadline)

    def _connect(self, deadline: Deadline) -> None:
        greeting = {"adapterID": "jade", "linesStartAt1": True, "columnsStartAt1": True, "pathFormat": "path"}
        self._capabilities = self.ask("initialize", greeting)
        # Some adapters answer this only once configuration is done.
        self._started = self._send(self._dialect.request, self._dialect.arguments)
        while not self._initialized.wait(seconds := deadline.slice()):
            if self._started.done():
                self._body(self._started.result())
            if not seconds:
                raise OverLimit(f"the debugger was not ready in {deadline.seconds:g} s", "Raise timeoutSeconds.")

    def ask(self, command: str, arguments: Json, deadline: Deadline | None = None) -> Json:
        return self._body(awaited(self._send(command, arguments), command, deadline or self.deadline))

    def next_event(self, seconds: float) -> Stop | Ended | None:
        event = super().next_event(seconds)
        if isinstance(event, Stop) and event.reason == "exception" and event.exception != _PANIC:
            return replace(event, exception=self._exception(event.thread) or event.exception)
        if isinstance(event, Ended) and self._dialect.request == "launch":
            return Ended(self._final_status())
        if isinstance(event, Ended):
            # An adapter may hold up the program's exit for a second, unless its client leaves.
            self.close()
        return event

    def _final_status(self) -> int | None:
        if killer := self._signal(self._dialect.exit_signal):
            return -killer
        if self._status is None:
            # Some adapters tell the status only when their client leaves.
            with contextlib.suppress(JadeError):
                self.ask("disconnect", {})
        return self._status

    def _signal(self, expression: str) -> int:
        with contextlib.suppress(JadeError, ValueError):
            if expression:
                return int(self.ask("evaluate", {"expression": expression, "context": "watch"})["result"])
        return 0

    def bystanders(self, thread: int) -> list[int]:
        return self._dialect.bystanders(self, thread) if self._dialect.bystanders else self._take_other_stops()

    def _take_other_stops(self) -> list[int]:
        threads = []
        while self._dialect.announces_each_thread and (event := super().next_event(0)):
            if isinstance(event, Ended):
                self._events.put(event)
                break
            threads.append(event.thread)
        return threads

    def set_breakpoints(self, path: str, breakpoints: Sequence[Breakpoint]) -> None:
        wanted = [
            {"line": point.line}
            | ({"condition": point.condition} if point.condition else {})
            | ({"endLine": point.last_line} if point.last_line and self._dialect.takes_end_line else {})
            for point in breakpoints
        ]
        answer = self.ask("setBreakpoints", {"source": {"path": path}, "breakpoints": wanted})
        for point, placed in zip(breakpoints, answer.get("breakpoints") or (), strict=False):
            self._placed[path, point.line] = placed

    def placement(self, path: str, line: int) -> Placement:
        placed = self._placed.get((path, line), {})
        if not placed.get("verified"):
            placed = self._updates.get(placed.get("id", -1), placed)
        if placed.get("verified"):
            return Placement(placed.get("line", line))
        refusals = {"no code": NO_CODE, **self._dialect.refusals}
        return Placement(None, next((refusals[words] for words in refusals if words in placed.get("message", "")), ""))

    def stop_on_exceptions(self, wanted: bool) -> None:
        offered = {each["filter"] for each in self._capabilities.get("exceptionBreakpointFilters") or ()}
        filters = [name for name in self._dialect.exception_filters if wanted and name in offered]
        self.ask("setExceptionBreakpoints", {"filters": filters})
        if self._dialect.panic_functions:
            functions = [{"name": name} for name in self._dialect.panic_functions if wanted]
            answer = self.ask("setFunctionBreakpoints", {"breakpoints": functions})
            self._panic_ids = {each["id"] for each in answer.get("breakpoints") or () if "id" in each}

    def begin(self) -> None:
        self.ask("configurationDone", {})
        self._body(awaited(self._started, self._dialect.request))

    def threads(self) -> dict[int, str]:
        return {thread["id"]: thread.get("name", "") for thread in self.ask("threads", {})["threads"]}

    def stack(self, thread: int) -> list[Frame]:
        answer = self.ask("stackTrace", {"threadId": thread, "startFrame": 0, "levels": limits.STACK_FRAMES})
        return [
            Frame(frame["id"], frame["name"], _real((frame.get("source") or {}).get("path", "")), frame.get("line", 0))
            for frame in answer["stackFrames"]
        ]

    def locals(self, frame: Frame) -> list[Variable]:
        found = []
        for scope in self.ask("scopes", {"frameId": frame.id})["scopes"]:
            if not _NOT_LOCAL.search(scope["name"]):
                found += self.members(Variable("", "", scope["variablesReference"]))
        hidden = self._dialect.hidden_locals
        return [each for each in found if not (hidden and re.match(hidden, f"{each.name}={each.value}"))]

    def members(self, variable: Variable) -> list[Variable]:
        if not variable.reference:
            return []
        answer = self.ask("variables", {"variablesReference": variable.reference})
        return [
            Variable(each["name"], each.get("value", ""), each.get("variablesReference") or None)
            for each in answer["variables"]
            if not each["name"].startswith(self._dialect.hidden_members)
        ]

    def evaluate(self, frame: Frame, expression: str) -> Variable:
        answer = self.ask("evaluate", {"expression": expression, "frameId": frame.id, "context": "watch"})
        return Variable(expression, answer.get("result", ""), answer.get("variablesReference") or None)

    def step(self, thread: int, kind: StepKind) -> None:
        self._take_other_stops()
        self.ask(_STEPS[kind], {"threadId": thread})

    def resume(self, thread: int) -> None:
        self._take_other_stops()
        self.ask("continue", {"threadId": thread})

    def pause(self, thread: int | None) -> None:
        self.ask("pause", {"threadId": thread or next(iter(self.threads()), 1)})

    def close(self) -> None:
        if self._dialect.request == "attach":
            with contextlib.suppress(JadeError):
                self.ask("disconnect", {"terminateDebuggee": False}, Deadline(1))
        self._link.close()

    def _send(self, command: str, arguments: Json) -> Future[Json]:
        return self._exchange.send({"type": "request", "command": command, "arguments": arguments})

    def _exception(self, thread: int) -> str:
        if number := self._signal(self._dialect.stop_signal):
            return signal.strsignal(number) or ""
        info: Json = {}
        if self._capabilities.get("supportsExceptionInfoRequest"):
            with contextlib.suppress(Rejected):
                info = self.ask("exceptionInfo", {"threadId": thread})
        return ": ".join(filter(None, (self._unpadded(info.get(key, "")) for key in ("exceptionId", "description"))))

    def _body(self, reply: Json) -> Json:
        body: Json = reply.get("body") or {}
        if not reply.get("success"):
            reason = (body.get("error") or {}).get("format") or reply.get("message") or "the debugger refused"
            raise Rejected(self._unpadded(reason))
        return body

    def _unpadded(self, text: str) -> str:
        return re.sub(self._dialect.padding, "", text).strip()

    def _on_event(self, message: Json) -> None:
        body = message.get("body") or {}
        match message.get("event"):
            case "initialized":
                self._initialized.set()
            case "stopped":
                self._events.put(self._stop(body))
            case "breakpoint" if body.get("reason") != "removed":
                self._updates[body["breakpoint"].get("id", 0)] = body["breakpoint"]
            case "exited":
                self._status = body.get("exitCode")
            case "terminated":
                self._events.put(Ended(self._status))
            case self._dialect.child_event:
                self.new_children.put(body)
            case "output":
                report = self._dialect.exit_report
                if report and (exited := re.match(report, body.get("output", ""))):
                    self._status = int(exited[1])
                elif self._dialect.relays_output and body.get("category") in ("stdout", "stderr"):
                    self.log.add(body.get("output", "").encode(errors="replace"))

    def _stop(self, body: Json) -> Stop:
        thread, reason = body.get("threadId", 1), body.get("reason", "")
        if self._panic_ids.intersection(body.get("hitBreakpointIds") or ()):
            return Stop(thread, "exception", _PANIC)
        if reason in ("exception", "signal"):
            return Stop(thread, "exception", body.get("text") or body.get("description") or reason)
        return Stop(thread, reason)


def _real(path: str) -> str:
    return without_links(path) if os.path.isabs(path) else path
