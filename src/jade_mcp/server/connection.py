"""One host's connection: reads its messages, and hands each to the front or to the SDK."""

import gc
import json
import re
import sys
import threading

from jade_mcp.server.batches import BATCH_VERSION
from jade_mcp.server.front import Front
from jade_mcp.server.offer import Offer
from jade_mcp.server.pending import INVALID_REQUEST, PARSE_ERROR, OpenRequests, failure
from jade_mcp.server.relay import Relay
from jade_mcp.server.wire import Message, Wire, is_id

# Loading competes with the greeting for the interpreter, so it waits for the tool list, or this long.
_LOAD_DELAY_SECONDS = 0.1
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


class HostConnection:
    """Turns the host's lines into messages, and refuses those that the SDK would misread."""

    def __init__(self, wire: Wire, offer: Offer) -> None:
        self.pending = OpenRequests(wire)
        self._wire = wire
        self._offer = offer
        self._front = Front(offer)
        self._relay = Relay(offer, wire, self.pending)
        self._listed = threading.Event()

    def read_to_end(self) -> None:
        """Serve until the end of input. All of a script's requests are answered before this returns."""
        threading.Thread(target=self._load_and_serve, name="sdk", daemon=True).start()
        scripted = self._wire.carries_a_script()
        for line in self._wire.lines():
            self._take(line)
            if self._wire.broken.is_set():
                return
        if scripted:
            # Nobody is waiting to act on a reply, and an edit must not overtake the reads and jobs before it.
            self._relay.one_at_a_time.set()
        self._relay.wait_until_taken()
        if scripted:
            self.pending.wait()

    def _load_and_serve(self) -> None:
        self._listed.wait(_LOAD_DELAY_SECONDS)
        from jade_mcp.platform.memory import use_one_heap

        use_one_heap()
        # Imports and indexing make many objects and few cycles: the default threshold rescans them for nothing.
        gc.set_threshold(50_000)
        self._relay.serve()

    def _take(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            message = json.loads(line.decode("utf-8-sig", "surrogateescape"))
        except (ValueError, RecursionError):
            message = None
        if isinstance(message, dict):
            self._take_message(line, message)
        elif not isinstance(message, list):
            print("jade-mcp: ignored a line that is not a JSON-RPC message", file=sys.stderr)
        elif message and self._front.takes_batches:
            entries = [entry if _is_message(entry) else {"method": "", "id": None} for entry in message]
            self._wire.batches.open([it["id"] if is_id(it["id"]) else None for it in filter(_wants_a_reply, entries)])
            for entry in entries:
                self._take_message(line, entry)
        else:
            cause = f"Batches are served only in revision {BATCH_VERSION}: send one request a line"
            self._wire.send({"id": None, **failure(INVALID_REQUEST, cause if message else "The batch is empty")})

    def _take_message(self, line: bytes, message: Message) -> None:
        if _is_unicode(line, message):
            self._route(message)
        elif _wants_a_reply(message):
            # Replacing the stray bytes, as the SDK does, could write text that the caller never sent.
            reply = failure(PARSE_ERROR, "The request is not valid UTF-8, or holds a lone surrogate; nothing was done")
            self._wire.send({"id": message["id"] if is_id(message["id"]) else None, **reply})

    def _route(self, message: Message) -> None:
        if not _wants_a_reply(message):
            if "method" in message:
                message.pop("id", None)
            self._relay.forward(message)
        elif is_id(message["id"]):
            self._request(message)
        else:
            self._wire.send({"id": None, **failure(INVALID_REQUEST, "Invalid request")})

    def _request(self, request: Message) -> None:
        greets = not self._front.has_heard_a_request or request["method"] == "initialize"
        result = self._front.answer(request)
        if result is None:
            self._relay.forward(request)
            return
        self._wire.send({"id": request["id"], "result": result})
        if greets:
            self._relay.replay(request)
        if request["method"] == "tools/list":
            self._listed.set()


def _is_message(entry: object) -> bool:
    return isinstance(entry, dict) and not entry.keys().isdisjoint({"method", "result", "error"})


def _wants_a_reply(message: Message) -> bool:
    is_notification = str(message.get("method")).startswith("notifications/") and not is_id(message.get("id"))
    return "method" in message and "id" in message and not is_notification


def _is_unicode(line: bytes, message: Message) -> bool:
    if line.isascii() and not _ESCAPED_SURROGATE.search(line):
        return True
    try:
        json.dumps(message, ensure_ascii=False).encode()
    except (UnicodeEncodeError, RecursionError):
        return False
    return True
