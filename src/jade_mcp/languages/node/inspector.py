"""JavaScript and TypeScript, through the inspector that is built into Node."""

import contextlib
import json
import os
import queue
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.languages.node.source_map import SourceMap, path_of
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
from jade_mcp.runtime.debuggers.wire import Disconnected, Exchange, Json, awaited
from jade_mcp.runtime.running import Log

_STEPS = {"over": "Debugger.stepOver", "into": "Debugger.stepInto", "out": "Debugger.stepOut"}
_MODULE_WRAPPER = {"exports", "require", "module", "__filename", "__dirname"}
_THREAD = 1
# An entry breakpoint is kept in case its file is loaded again, until its pauses begin to cost time.
_ENTRY_HITS = 100


@dataclass
class _Script:
    path: str
    map: SourceMap | None
    # V8 stops for a `return` at its end, which in minified code maps to the next line's brace.
    statement_ends: set[tuple[int, int]] = field(default_factory=set)


@dataclass
class _Wanted:
    point: Breakpoint
    line: int | None = None
    # The inspector's breakpoint in each script that holds the line.
    ids: dict[str, str] = field(default_factory=dict)


class Inspector(Debugger):
    """Breakpoints are bound script by script as they load, since only then is a script's source map known."""

    def __init__(self, port: int, log: Log, in_tests: bool) -> None:
        super().__init__(log)
        self._open = contextlib.ExitStack()
        self._socket = self._connected(port)
        self._scripts: dict[str, _Script] = {}
        self._wanted: dict[str, list[_Wanted]] = {}
        self._entries: dict[str, str] = {}
        self._entry_hits: Counter[tuple[str, str]] = Counter()
        self._frames: list[Json] = []
        self._expected = ""
        self._last_thrown = ""
        # A runner catches every exception, so waiting for an uncaught one would never stop.
        self._exceptions = "all" if in_tests else "uncaught"
        self._lock = threading.RLock()
        self._inbox: queue.Queue[Json | None] = queue.Queue()
        self._exchange = Exchange(
            self._messages(), self._write, ("id", "id"), self._inbox.put, lambda: self._inbox.put(None)
        )
        threading.Thread(target=self._follow, daemon=True).start()
        self._ask("Debugger.enable")
        self._ask("Debugger.setBlackboxPatterns", patterns=["^node:", "/node_modules/"])
        self._ask("Debugger.setInstrumentationBreakpoint", instrumentation="beforeScriptWithSourceMapExecution")
        with contextlib.suppress(Rejected):
            self._ask("NodeRuntime.notifyWhenWaitingForDisconnect", enabled=True)
            self._ask("NodeWorker.enable", waitForDebuggerOnStart=False)

    def set_breakpoints(self, path: str, breakpoints: Sequence[Breakpoint]) -> None:
        with self._lock:
            for old in self._wanted.get(path, ()):
                for identifier in filter(None, old.ids.values()):
                    self._ask("Debugger.removeBreakpoint", breakpointId=identifier)
            self._wanted[path] = [_Wanted(point) for point in breakpoints]
            self._remove_entries([key for key, owner in self._entries.items() if owner == path])
            self._watch_for(path)
            for identifier in self._scripts:
                self._bind(identifier)

    def placement(self, path: str, line: int) -> Placement:
        with self._lock:
            for wanted in self._wanted.get(path, ()):
                if wanted.point.line == line and wanted.ids:
                    return Placement(wanted.line, "" if wanted.line else NO_CODE)
        return Placement(None)

    def stop_on_exceptions(self, wanted: bool) -> None:
        self._ask("Debugger.setPauseOnExceptions", state=self._exceptions if wanted else "none")

    def begin(self) -> None:
        self._ask("Runtime.runIfWaitingForDebugger")

    def threads(self) -> dict[int, str]:
        return {_THREAD: "main"}

    def stack(self, thread: int) -> list[Frame]:
        return [
            Frame(number, frame["functionName"] or "<anonymous>", *self._place(frame["location"]))
            for number, frame in enumerate(self._frames)
        ]

    def locals(self, frame: Frame) -> list[Variable]:
        called = self._frames[frame.id]
        found: dict[str, Variable] = {}
        for scope in called["scopeChain"]:
            if scope["type"] in ("global", "closure"):
                break
            for variable in self.members(Variable("", "", scope["object"]["objectId"])):
                found.setdefault(variable.name, variable)
            if scope["type"] == "local":
                break
        if _MODULE_WRAPPER.issubset(found):
            return [variable for name, variable in found.items() if name not in _MODULE_WRAPPER]
        if called["this"].get("className") not in (None, "global"):
            found["this"] = self.evaluate(frame, "this")
        return list(found.values())

    def members(self, variable: Variable) -> list[Variable]:
        if not variable.reference:
            return []
        answer = self._ask(
            "Runtime.getProperties", objectId=variable.reference, ownProperties=True, generatePreview=True
        )
        members = answer["result"] + answer.get("privateProperties", [])
        return [_variable(each["name"], each["value"]) for each in members if "value" in each]

    def evaluate(self, frame: Frame, expression: str) -> Variable:
        answer = self._ask(
            "Debugger.evaluateOnCallFrame",
            callFrameId=self._frames[frame.id]["callFrameId"],
            expression=expression,
            generatePreview=True,
            silent=True,
            timeout=10_000,
        )
        if "exceptionDetails" in answer:
            raise Rejected(_shown(answer["result"]))
        return _variable(expression, answer["result"])

    def step(self, thread: int, kind: StepKind) -> None:
        with self._lock:
            # Entry breakpoints have no condition, so in a file that is bound already they would cut the step short.
            bound = {path for path, wanted in self._wanted.items() if any(each.ids for each in wanted)}
            self._remove_entries([key for key, path in self._entries.items() if path in bound])
        self._expected = "step"
        self._ask(_STEPS[kind])

    def resume(self, thread: int) -> None:
        self._ask("Debugger.resume")

    def pause(self, thread: int | None) -> None:
        self._expected = "pause"
        self._ask("Debugger.pause")

    def close(self) -> None:
        self._open.close()

    def _connected(self, port: int) -> ClientConnection:
        listing = loopback.send(port, loopback.HttpRequest("GET", "/json/list"), 10)
        try:
            address = f"ws://{loopback.HOST}:{port}/{json.loads(listing.body)[0]['id']}"
            # Given a socket, the library uses no proxy and follows no redirect. Node hangs up on a ping.
            sock = loopback.connect(port)
            opening = connect(address, sock=sock, compression=None, ping_interval=None, close_timeout=1, max_size=None)
            return self._open.enter_context(opening)
        except (ValueError, LookupError, TypeError, OSError, WebSocketException):
            raise Unavailable(f"port {port} is not Node's inspector") from None

    def _messages(self) -> Iterator[Json]:
        with contextlib.suppress(ConnectionClosed):
            while True:
                yield json.loads(self._socket.recv(decode=False).decode(errors="replace"))

    def _write(self, message: Json) -> None:
        try:
            self._socket.send(json.dumps(message))
        except ConnectionClosed:
            raise Disconnected from None

    def _ask(self, method: str, **parameters: object) -> Json:
        reply = awaited(self._exchange.send({"method": method, "params": parameters}), method, self.deadline)
        if "error" in reply:
            raise Rejected(reply["error"]["message"])
        result: Json = reply["result"]
        return result

    def _follow(self) -> None:
        while message := self._inbox.get():
            with self._lock, contextlib.suppress(JadeError):
                match message.get("method"):
                    case "Debugger.scriptParsed":
                        self._loaded(message["params"])
                    case "Debugger.paused":
                        self._paused(message["params"])
                    case "NodeWorker.attachedToWorker":
                        self._release(message["params"]["sessionId"])
                    case "NodeRuntime.waitingForDisconnect":
                        self.close()
        # Node does not exit until its debugger has hung up too.
        self.close()
        self._events.put(Ended())

    def _release(self, worker: str) -> None:
        """A worker thread inherits `--inspect-brk`, and would wait for a debugger for good."""
        self.missed_threads = True
        message = json.dumps({"id": 1, "method": "Runtime.runIfWaitingForDebugger"})
        self._ask("NodeWorker.sendMessageToWorker", sessionId=worker, message=message)

    def _loaded(self, script: Json) -> None:
        path, url = path_of(script["url"]), script.get("sourceMapURL")
        ours = os.path.isabs(path) and "/node_modules/" not in path
        self._scripts[script["scriptId"]] = _Script(path, SourceMap.load(path, url) if url and ours else None)
        self._bind(script["scriptId"])

    def _watch_for(self, path: str) -> None:
        """Hold a script named like `path` wherever it could first run one of the wanted lines, until it is bound."""
        pattern = rf"(^|/)({_escaped(Path(path).stem)}|{_escaped(Path(Path(path).as_uri()).stem)})\.[cm]?[jt]sx?(\?|$)"
        lines = {wanted.point.line - 1 for wanted in self._wanted[path]}
        for line in {0, *lines} if lines else ():
            # The empty group keeps apart the patterns of files that share a name.
            unique = f"{pattern}(){{{list(self._wanted).index(path)}}}"
            answer = self._ask("Debugger.setBreakpointByUrl", urlRegex=unique, lineNumber=line)
            self._entries[answer["breakpointId"]] = path

    def _remove_entries(self, identifiers: list[str]) -> None:
        for identifier in identifiers:
            del self._entries[identifier]
            # The inspector gives the same identifier to one that is set again.
            self._entry_hits = Counter({key: n for key, n in self._entry_hits.items() if key[0] != identifier})
            self._ask("Debugger.removeBreakpoint", breakpointId=identifier)

    def _bind(self, identifier: str) -> None:
        script = self._scripts[identifier]
        for path in self._wanted.keys() & (script.map.sources if script.map else [script.path]):
            for wanted in self._wanted[path]:
                if identifier in wanted.ids:
                    continue
                wanted.ids[identifier] = ""
                line, last = wanted.point.line - 1, wanted.point.last_line - 1
                place = script.map.generated(path, line, last) if script.map else (line, line, 0)
                if not place:
                    continue
                location = {"scriptId": identifier, "lineNumber": place[1], "columnNumber": place[2]}
                with contextlib.suppress(Rejected):
                    answer = self._ask("Debugger.setBreakpoint", location=location, condition=wanted.point.condition)
                    wanted.ids[identifier] = answer["breakpointId"]
                    actual = answer["actualLocation"]
                    row, column = actual["lineNumber"], actual["columnNumber"]
                    if script.map and script.map.original(row, column - 1) == (path, place[0]):
                        script.statement_ends.add((row, column))
                    wanted.line = self._place(actual)[1]

    def _place(self, location: Json) -> tuple[str, int]:
        script = self._scripts.get(location["scriptId"], _Script("", None))
        row, column = location["lineNumber"], location.get("columnNumber", 0)
        mapped = script.map and script.map.original(row, column - ((row, column) in script.statement_ends))
        path, line = mapped or (script.path, row)
        return path, line + 1

    def _paused(self, pause: Json) -> None:
        self._frames = pause["callFrames"]
        if stop := self._stop(pause):
            self._expected = ""
            self._events.put(stop)
        else:
            self._ask("Debugger.resume")

    def _stop(self, pause: Json) -> Stop | None:
        if pause["reason"] in ("exception", "promiseRejection"):
            thrown = pause.get("data", {})
            # Each async function that an error passes through reports it again.
            repeated = thrown.get("subtype") == "error" and thrown.get("description") == self._last_thrown
            self._last_thrown = thrown.get("description", "")
            return None if repeated else Stop(_THREAD, "exception", _shown(thrown))
        hit = set(pause.get("hitBreakpoints", ()))
        entered = bool(self._frames) and self._retire_entries(hit)
        if any(hit.intersection(wanted.ids.values()) for each in self._wanted.values() for wanted in each):
            return Stop(_THREAD, "breakpoint")
        if pause["reason"] == "instrumentation" or not self._frames:
            return None
        # A breakpoint that was bound during this very pause has not fired.
        fresh = entered or "Break on start" in json.dumps([pause["reason"], pause.get("data")])
        path, line = self._place(self._frames[0]["location"])
        if fresh and any(wanted.line == line for wanted in self._wanted.get(path, ())):
            return Stop(_THREAD, "breakpoint")
        return Stop(_THREAD, self._expected) if self._expected else None

    def _retire_entries(self, hit: set[str]) -> bool:
        """Remove the entry breakpoints that are hit too often. True if this script meets one for the first time."""
        script = self._frames[0]["location"]["scriptId"]
        entries = list(hit & self._entries.keys())
        self._entry_hits.update((key, script) for key in entries)
        hot = [key for key in entries if self._entry_hits[key, script] >= _ENTRY_HITS]
        self._remove_entries(
            [key for key in hot if any(script in each.ids for each in self._wanted[self._entries[key]])]
        )
        return any(self._entry_hits[key, script] == 1 for key in entries)


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def _variable(name: str, remote: Json) -> Variable:
    return Variable(name, _shown(remote), remote.get("objectId") if remote["type"] == "object" else None)


def _shown(remote: Json) -> str:
    """A value or a preview of one, much as Node would print it."""
    if remote.get("type") == "string":
        return json.dumps(remote.get("value", remote.get("description")), ensure_ascii=False)
    if remote.get("type") == "function":
        return "[function]"
    preview = remote.get("preview", remote)
    if "properties" not in preview or remote.get("subtype") in ("error", "date", "regexp"):
        plain = remote.get("description", remote.get("value", remote.get("type")))
        if remote.get("subtype") == "null":
            return "null"
        return plain.partition("\n    at ")[0] if isinstance(plain, str) else json.dumps(plain)
    array = remote.get("subtype") in ("array", "typedarray")
    if "entries" in preview:
        parts = [
            " => ".join(_shown(entry[key]) for key in ("key", "value") if key in entry) for entry in preview["entries"]
        ]
    else:
        parts = [_shown(each) if array else f"{each['name']}: {_shown(each)}" for each in preview["properties"]]
    inside = ", ".join([*parts, "…"] if preview.get("overflow") else parts)
    name = preview.get("description", "")
    if array:
        return f"{name} [{inside}]" if preview.get("overflow") else f"[{inside}]"
    return f"{{{inside}}}" if name == "Object" else f"{name} {{{inside}}}"
