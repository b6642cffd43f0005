"""The way to the SDK, which is loaded in a thread of its own when a request first needs it."""

import json
import queue
import threading

from jade_mcp.server.front import is_id
from jade_mcp.server.offer import Offer
from jade_mcp.server.pending import OpenRequests, crashed
from jade_mcp.server.wire import Message, Wire

_RECAP_ID = "jade-front-recap"


class Relay:
    def __init__(self, offer: Offer, wire: Wire, pending: OpenRequests) -> None:
        self._offer = offer
        self._wire = wire
        self._pending = pending
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._recapped: Message | None = None

    @property
    def started(self) -> bool:
        return self._recapped is not None

    def catch_up(self, recap: Message) -> None:
        """Start the SDK if need be, and tell it what the front has agreed with the host."""
        if not self.started:
            threading.Thread(target=self._serve, name="sdk", daemon=True).start()
        known, self._recapped = self._recapped, recap
        if recap and recap != known:
            self.forward({"jsonrpc": "2.0", "id": _RECAP_ID, **recap})
            if recap["method"] == "initialize":
                self.forward({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def forward(self, message: Message) -> None:
        self._lines.put(json.dumps(message) + "\n")

    def _serve(self) -> None:
        try:
            from jade_mcp.server import adapter

            adapter.run(self._offer, self._lines.get, self._deliver)
        except Exception as error:
            reply = crashed(error)
            while True:
                if is_id(request := json.loads(self._lines.get()).get("id")):
                    self._pending.answer(request, reply)

    def _deliver(self, line: str) -> None:
        message = json.loads(line)
        if "method" in message or not is_id(message.get("id")):
            self._wire.send(message)
        elif message["id"] != _RECAP_ID:
            self._pending.answer(message["id"], message)
