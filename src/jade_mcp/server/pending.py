"""The requests that still owe the host an answer."""

import re
import threading

from jade_mcp.platform.deadline import Cancellation
from jade_mcp.server.wire import Message, RequestId, Wire

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INTERNAL_ERROR = -32603
# A host cancels in the same way when it is tired of waiting and when its user says stop. Only the reason differs.
_TIMED_OUT = re.compile(r"timed?[ _-]?out|deadline", re.IGNORECASE)


def failure(code: int, text: str) -> Message:
    return {"error": {"code": code, "message": text}}


def crashed(error: Exception) -> Message:
    """Log a fault outside any tool, such as a broken installation, and give the reply that reports it."""
    import logging

    logging.getLogger("jade_mcp").error("the server failed", exc_info=error)
    return failure(INTERNAL_ERROR, f"Jade failed: {type(error).__name__}: {error}. Run `jade-mcp doctor`.")


class OpenRequests:
    """Holds each request to exactly one answer, or none if the host has cancelled it."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._cancelled: dict[RequestId, Cancellation] = {}
        self._sending = 0
        self._changed = threading.Condition()

    def open(self, request: RequestId) -> bool:
        """False if this id is already in use."""
        with self._changed:
            if request in self._cancelled:
                return False
            self._cancelled[request] = Cancellation()
            return True

    def cancellation(self, request: RequestId | None) -> threading.Event:
        """The event that tells a request's work to stop. It is set already if the request is no longer open."""
        with self._changed:
            if request is not None and request in self._cancelled:
                return self._cancelled[request]
        withdrawn = threading.Event()
        withdrawn.set()
        return withdrawn

    def answer(self, request: RequestId, reply: Message) -> None:
        with self._changed:
            if self._cancelled.pop(request, None) is None:
                return
            self._sending += 1
        try:
            self._wire.send({"id": request, **reply})
        finally:
            with self._changed:
                self._sending -= 1
                self._changed.notify_all()

    def withdraw(self, request: RequestId, reason: str) -> None:
        with self._changed:
            if cancelled := self._cancelled.pop(request, None):
                cancelled.is_timeout = _TIMED_OUT.search(reason) is not None
                cancelled.set()
                self._wire.forgo(request)
            self._changed.notify_all()

    def interrupt_all(self) -> None:
        with self._changed:
            for cancelled in self._cancelled.values():
                cancelled.set()

    def answer_all(self, reply: Message) -> None:
        with self._changed:
            requests = list(self._cancelled)
        for request in requests:
            self.answer(request, reply)

    def wait(self, seconds: float | None = None) -> None:
        """Until every request is answered, at most `seconds`."""
        with self._changed:
            self._changed.wait_for(lambda: not self._cancelled and not self._sending, seconds)
