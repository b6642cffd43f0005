"""One host's connection: reads its messages, and routes each to the front, a worker thread or the SDK."""

import contextlib
import itertools
import json
import re
import sys
import threading
from typing import TYPE_CHECKING, Any

from jade_mcp import limits
from jade_mcp.server.front import Front, is_id
from jade_mcp.server.offer import Offer
from jade_mcp.server.pending import INVALID_REQUEST, PARSE_ERROR, OpenRequests, crashed, failure
from jade_mcp.server.relay import Relay
from jade_mcp.server.wire import Message, RequestId, Wire

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

# Loading the tools competes with the greeting for the interpreter, so it waits for the tool list, or this long.
_LOAD_DELAY_SECONDS = 0.1
_SCRIPT_PAUSE_SECONDS = 0.05
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


class HostConnection:
    def __init__(self, wire: Wire, offer: Offer) -> None:
        self.pending = OpenRequests(wire)
        self._wire = wire
        self._offer = offer
        self._front = Front(offer)
        self._relay = Relay(offer, wire, self.pending)
        self._workers: ThreadPoolExecutor | None = None
        self._listed = threading.Event()

    def read_to_end(self) -> None:
        """Serve until the end of input. A script's requests run in order, and all are answered before this returns."""
        threading.Thread(target=self._load_tools, name="load", daemon=True).start()
        scripted = in_order = self._wire.reads_a_file
        for number, lines in enumerate(self._wire.bursts()):
            messages = [message for line in lines if (message := self._parse(line))]
            # A host waits for the greeting before it asks for more. Even a hasty one then stops to listen.
            if number == 0 and (sum("id" in message for message in messages) > 1 or self._wire.mid_line):
                scripted, in_order = True, self._wire.hears_more(_SCRIPT_PAUSE_SECONDS)
            for message in messages:
                self._route(message)
                if in_order:
                    self.pending.wait()
                if self._wire.broken.is_set():
                    return
        if scripted:
            self.pending.wait()

    def _load_tools(self) -> None:
        self._listed.wait(_LOAD_DELAY_SECONDS)
        # The first call meets the same fault, and reports it.
        with contextlib.suppress(Exception):
            self._offer.session()

    def _parse(self, line: bytes) -> Message | None:
        if not line.strip():
            return None
        try:
            message = json.loads(line.decode("utf-8-sig", "surrogateescape"))
        except (ValueError, RecursionError):
            message = None
        if isinstance(message, list):
            self._wire.send({"id": None, **failure(INVALID_REQUEST, "Batches are not served: send one request a line")})
        elif not isinstance(message, dict):
            print("jade-mcp: ignored a line that is not a JSON-RPC message", file=sys.stderr)
        elif _is_unicode(line, message):
            return message
        elif is_id(message.get("id")):
            # Replacing the stray bytes, as the SDK does, could write text that the caller never sent.
            reply = failure(PARSE_ERROR, "The request is not valid UTF-8, or holds a lone surrogate; nothing was done")
            self._wire.send({"id": message["id"], **reply})
        return None

    def _route(self, message: Message) -> None:
        if "method" not in message:
            return
        if is_id(message.get("id")):
            self._request(message["id"], message)
        elif "id" in message and not str(message["method"]).startswith("notifications/"):
            self._wire.send({"id": None, **failure(INVALID_REQUEST, "Invalid request")})
        elif message["method"] == "notifications/cancelled":
            params = message.get("params")
            if isinstance(params, dict) and is_id(params.get("requestId")):
                self.pending.withdraw(params["requestId"])
                if self._relay.started:
                    self._relay.forward(message)

    def _request(self, request: RequestId, message: Message) -> None:
        cancelled = self.pending.open(request)
        if cancelled is None:
            self._wire.send({"id": request, **failure(INVALID_REQUEST, "A request with this id is still running")})
            return
        method, params = message["method"], message.get("params") or {}
        try:
            if not self._front.takes(message):
                self._relay.catch_up(self._front.recap())
                self._relay.forward(message)
            elif method == "tools/call":
                self._pool().submit(self._call, request, params, cancelled)
            else:
                self.pending.answer(request, {"result": self._front.result(method, params)})
                if method == "tools/list":
                    self._listed.set()
        except Exception as error:
            self.pending.answer(request, crashed(error))

    def _pool(self) -> "ThreadPoolExecutor":
        if self._workers is None:
            from concurrent.futures import ThreadPoolExecutor

            self._workers = ThreadPoolExecutor(limits.PARALLEL_CALLS, "call")
        return self._workers

    def _call(self, request: RequestId, params: dict[str, Any], cancelled: threading.Event) -> None:
        token, steps, done = params.get("_meta", {}).get("progressToken"), itertools.count(1), threading.Event()

        def progress(text: str) -> None:
            if token is not None and not cancelled.is_set() and not done.is_set():
                report = {"progressToken": token, "progress": next(steps), "message": text}
                self._wire.send({"method": "notifications/progress", "params": report})

        try:
            result = self._offer.call(params["name"], params.get("arguments") or {}, cancelled, progress)
            reply = {"result": self._front.stamped(result)}
        except Exception as error:
            reply = crashed(error)
        done.set()
        self.pending.answer(request, reply)


def _is_unicode(line: bytes, message: Message) -> bool:
    if line.isascii() and not _ESCAPED_SURROGATE.search(line):
        return True
    try:
        json.dumps(message, ensure_ascii=False).encode()
    except (UnicodeEncodeError, RecursionError):
        return False
    return True
