"""The way to the SDK: the host's messages queue here while it loads, and its own go out from here."""

import contextlib
import queue
import threading

from jade_mcp.server.offer import Offer
from jade_mcp.server.pending import INVALID_REQUEST, OpenRequests, crashed, failure
from jade_mcp.server.wire import Message, Wire, is_id, is_request

_REPLAYED = "jade-replayed"


class Relay:
    """Carries messages between the host and the SDK, and keeps the account of open requests."""

    def __init__(self, offer: Offer, wire: Wire, pending: OpenRequests) -> None:
        self._offer = offer
        self._wire = wire
        self._pending = pending
        self._inbox: queue.Queue[Message] = queue.Queue()
        self._asked = False
        # Once set, each message waits until all before it are answered.
        self.one_at_a_time = threading.Event()

    def forward(self, message: Message) -> None:
        self._asked = self._asked or is_request(message)
        self._inbox.put(message)

    def replay(self, request: Message) -> None:
        """Let the SDK hear a request that the front has answered, so that both know the same of the host."""
        self._inbox.put({**request, "id": _REPLAYED})

    def wait_until_taken(self) -> None:
        """Until the SDK has every request. A host that asked it nothing does not wait for it to load."""
        if self._asked:
            self._inbox.join()

    def serve(self) -> None:
        """Load the SDK and run it for ever. If that fails, every request is answered with the reason."""
        try:
            from pydantic import BaseModel

            # The SDK declares hundreds of models and uses a few. Jade's own are built on first use too.
            BaseModel.model_config["defer_build"] = True
            from jade_mcp.server import adapter

            # Reading the files during that import would slow both: the threads would contend for the interpreter.
            # If the tools fail to load, the first call meets the same fault and reports it.
            with contextlib.suppress(Exception):
                self._offer.session()
            adapter.run(self._offer, self._pending, self._receive, self._deliver)
        except Exception as error:
            reply = crashed(error)
            while True:
                self._pending.answer_all(reply)
                self._receive()

    def _receive(self) -> Message:
        while True:
            message = self._inbox.get()
            if self.one_at_a_time.is_set():
                self._pending.wait()
            admitted = not self._wire.broken.is_set() and self._admit(message)
            self._inbox.task_done()
            if admitted:
                return message

    def _admit(self, message: Message) -> bool:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": request, **rest}} if is_id(request):
                self._pending.withdraw(request, str(rest.get("reason")))
            case {"id": request} if is_request(message) and request != _REPLAYED:
                if not self._pending.open(request):
                    reply = failure(INVALID_REQUEST, "A request with this id is still running")
                    self._wire.send({"id": request, **reply})
                    return False
        return True

    def _deliver(self, message: Message) -> None:
        if "method" in message:
            self._wire.send(message)
        else:
            self._pending.answer(message["id"], message)
