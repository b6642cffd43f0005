"""JSON-RPC with one child process. pygls is slow to import, so this module is imported on first use.

Messages stay plain JSON values: pygls drops a reply that does not fit its types, and leaves the request waiting.
"""

import contextlib
import itertools
import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from typing import IO, Any, cast

from pygls import io_
from pygls.protocol import JsonRPCProtocol

from jade_mcp.platform.process import Child
from jade_mcp.semantics.waiting import Crashed, Declined

Listener = Callable[[str, Any], Any]

_STDERR_KEPT = 2000
_METHOD_NOT_FOUND = -32601


class _Protocol(JsonRPCProtocol):
    def __init__(self, receive: Callable[[Any], None]) -> None:
        super().__init__(cast(Any, None), cast(Any, None))
        self._receive = receive

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        return data

    def handle_message(self, message: Any) -> None:
        self._receive(message)

    def send(self, **message: Any) -> None:
        self._send_data({"jsonrpc": self.VERSION, **{key: value for key, value in message.items() if value != ()}})


class _Outbox:
    """Writes from a thread of its own, so that a server which has stopped reading blocks no call."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._queue: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._pump, args=(pipe,), name="lsp-write", daemon=True).start()

    def write(self, data: bytes) -> None:
        self._queue.put(data)

    def close(self) -> None:
        self._queue.put(b"")

    def _pump(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError), pipe:
            while data := self._queue.get():
                pipe.write(data)
                pipe.flush()


class RpcConnection:
    """`listen` gets the server's notifications and requests, and raises `KeyError` for one that it does not know."""

    def __init__(self, name: str, child: Child, listen: Listener, ended: Callable[[str], None]) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._name, self._child, self._listen, self._ended = name, child, listen, ended
        self.answered = 0
        self._ids = itertools.count(1)
        self._waiting: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._failure = ""
        self._stderr = b""
        self._outbox = _Outbox(child.stdin)
        self._protocol = _Protocol(self._receive)
        self._protocol.set_writer(self._outbox)
        self._drainer = threading.Thread(target=self._drain, args=(child.stderr,), name="lsp-stderr", daemon=True)
        self._drainer.start()
        threading.Thread(target=self._read, args=(child.stdout,), name="lsp-read", daemon=True).start()
        # A grandchild may hold the pipe open after the server has gone.
        threading.Thread(target=self._watch, name="lsp-exit", daemon=True).start()

    def request(self, method: str, params: Any = ()) -> Future[Any]:
        """Cancelling the future cancels the request."""
        future: Future[Any] = Future()
        with self._lock:
            if self._failure:
                future.set_exception(Crashed(self._failure))
                return future
            number = next(self._ids)
            self._waiting[number] = future
        future.add_done_callback(lambda done: self._cancel(number) if done.cancelled() else None)
        self._protocol.send(id=number, method=method, params=params)
        return future

    def notify(self, method: str, params: Any = ()) -> None:
        if not self._failure:
            self._protocol.send(method=method, params=params)

    def _cancel(self, number: int) -> None:
        self.notify("$/cancelRequest", {"id": number})

    def _receive(self, message: Any) -> None:
        if not isinstance(message, dict):
            return
        if "method" not in message:
            self._settle(message)
        elif "id" not in message:
            with contextlib.suppress(KeyError, TypeError, AttributeError):
                self._listen(message["method"], message.get("params"))
        else:
            try:
                self._protocol.send(id=message["id"], result=self._listen(message["method"], message.get("params")))
            except (KeyError, TypeError, AttributeError):
                self._protocol.send(id=message["id"], error={"code": _METHOD_NOT_FOUND, "message": "not supported"})

    def _settle(self, reply: dict[str, Any]) -> None:
        with self._lock:
            future = self._waiting.pop(reply.get("id", 0), None)
        if not future:
            return
        self.answered += 1
        with contextlib.suppress(InvalidStateError):
            if error := reply.get("error"):
                details = error if isinstance(error, dict) else {"message": error}
                reason = str(details.get("message")).strip().partition("\n")[0][:300]
                future.set_exception(Declined(f"{self._name} says: {reason}", details.get("code")))
            else:
                future.set_result(reply.get("result"))

    def _read(self, pipe: IO[bytes]) -> None:
        quiet = logging.Logger(__name__, logging.CRITICAL)
        with contextlib.suppress(OSError, ValueError, MemoryError, OverflowError), pipe:
            io_.run(threading.Event(), pipe, self._protocol, quiet)
        self._watch(patience=1)

    def _drain(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError), pipe:
            while chunk := cast(Any, pipe).read1(65536):
                self._stderr = (self._stderr + chunk)[-_STDERR_KEPT:]

    def _watch(self, patience: float | None = None) -> None:
        with contextlib.suppress(Exception):
            self._child.wait(patience)
        self._drainer.join(0.2)
        status = self._child.returncode
        how = "closed its output" if status is None else f"signal {-status}" if status < 0 else f"exit {status}"
        last_words = self._stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()[:200]
        with self._lock:
            if self._failure:
                return
            self._failure = f"{self._name} crashed ({how}{': ' if last_words else ''}{last_words})"
            waiting, self._waiting = self._waiting, {}
        self._outbox.close()
        self._ended(self._failure)
        for future in waiting.values():
            with contextlib.suppress(InvalidStateError):
                future.set_exception(Crashed(self._failure))
