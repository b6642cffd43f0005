"""Requests matched to replies over a stream of JSON messages, and the Debug Adapter Protocol's framing."""

import contextlib
import itertools
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import IO, Any

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline

Json = dict[str, Any]
# A request made as time runs out is still worth its answer.
_GRACE_SECONDS = 2


class Disconnected(Unavailable):
    """The debugger or its program has gone."""

    def __init__(self) -> None:
        super().__init__("the debugger's connection closed")


class Unanswered(Unavailable):
    """As when an expression does not return."""


class Exchange:
    """Reads `incoming` on a thread of its own. `on_event` runs there, so it must not wait for a reply."""

    def __init__(
        self,
        incoming: Iterator[Json],
        write: Callable[[Json], object],
        keys: tuple[str, str],
        on_event: Callable[[Json], None],
        on_close: Callable[[], None],
    ) -> None:
        self._write = write
        self._request_key, self._reply_key = keys
        self._numbers = itertools.count(1)
        self._pending: dict[int, Future[Json]] = {}
        self._lock = threading.Lock()
        self._closed = False
        threading.Thread(target=self._read, args=(incoming, on_event, on_close), daemon=True).start()

    def send(self, message: Json) -> Future[Json]:
        reply: Future[Json] = Future()
        with self._lock:
            if self._closed:
                raise Disconnected
            number = next(self._numbers)
            self._pending[number] = reply
            try:
                self._write({self._request_key: number, **message})
            except (OSError, ValueError):
                raise Disconnected from None
        return reply

    def _read(self, incoming: Iterator[Json], on_event: Callable[[Json], None], on_close: Callable[[], None]) -> None:
        try:
            with contextlib.suppress(OSError, ValueError):
                for message in incoming:
                    if reply := self._pending.pop(message.get(self._reply_key, 0), None):
                        reply.set_result(message)
                    else:
                        on_event(message)
        finally:
            with self._lock:
                self._closed = True
            for reply in self._pending.values():
                reply.set_exception(Disconnected())
            on_close()


def awaited(reply: Future[Json], what: str, deadline: Deadline | None = None) -> Json:
    deadline = deadline or Deadline(limits.DEBUGGER_REPLY_SECONDS)
    deadline.wait(lambda seconds: wait([reply], seconds).done)
    try:
        return reply.result(_GRACE_SECONDS)
    except TimeoutError:
        raise Unanswered(f"the debugger did not answer {what} in {deadline.seconds:g} s") from None


def read_dap(stream: IO[bytes]) -> Iterator[Json]:
    length = 0
    with stream:
        while line := stream.readline():
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif length and not line.strip():
                yield json.loads(stream.read(length).decode("utf-8", "replace"))
                length = 0


def framed(message: Json) -> bytes:
    body = json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
