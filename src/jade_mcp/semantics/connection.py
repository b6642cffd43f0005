"""pygls' client on the pipes of one child process. pygls is slow to import, so this module is imported on first use."""

import contextlib
import logging
import queue
import re
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import IO, Any, TypeVar, cast

from lsprotocol import types as lsp
from lsprotocol.converters import get_converter
from pygls import io_
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient
from pygls.protocol import JsonRPCProtocol, JsonRPCRequestMessage

from jade_mcp.platform.process import Child
from jade_mcp.semantics.waiting import Declined, OffProtocol

Result = TypeVar("Result")

_CONVERTER = get_converter()
_STDERR_KEPT = 2000
# A reason may go on over several lines, each after a place and a tab. Any other second line starts a stack trace.
_CONTINUED = re.compile(r"\n.+:\d+:\d+: ?\t")
_OFF_PROTOCOL = lsp.ResponseError(lsp.ErrorCodes.ParseError, "Jade cannot read this reply")

# It would log each of a server's oddities to Jade's own stderr.
logging.getLogger("pygls").setLevel(logging.CRITICAL)


def _string(value: object, _: object) -> str:
    """The library would take an edit's `null` for the text "None"."""
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _action(data: dict[str, Any], _: object) -> lsp.Command | lsp.CodeAction:
    """The library takes a code action that also has a command for a bare command."""
    if isinstance(data.get("command"), str):
        return _CONVERTER.structure(data, lsp.Command)
    return _CONVERTER.structure(data, lsp.CodeAction)


def _report(data: dict[str, Any], _: object) -> lsp.RelatedFullDocumentDiagnosticReport:
    """Some servers leave a report's `kind` empty, which the library refuses."""
    return lsp.RelatedFullDocumentDiagnosticReport(_CONVERTER.structure(data["items"], list[lsp.Diagnostic]))


def _greeting(data: dict[str, Any], _: object) -> lsp.InitializeResult:
    """A capability that breaks the protocol is left out: the server is still good for the rest."""
    readable = {}
    for name, value in data["capabilities"].items():
        with contextlib.suppress(Exception):
            _CONVERTER.structure({name: value}, lsp.ServerCapabilities)
            readable[name] = value
    return lsp.InitializeResult(_CONVERTER.structure(readable, lsp.ServerCapabilities))


_CONVERTER.register_structure_hook(str, _string)
_CONVERTER.register_structure_hook(lsp.Command | lsp.CodeAction, _action)
_CONVERTER.register_structure_hook(lsp.InitializeResult, _greeting)
_CONVERTER.register_structure_hook(lsp.RelatedFullDocumentDiagnosticReport, _report)


class _Protocol(JsonRPCProtocol):
    """Left alone, pygls drops a message that does not fit its types, and whoever waits for it waits for ever."""

    answered = 0
    overhear: Callable[[str, Any, bool], None]

    def get_message_type(self, method: str) -> Any:
        return lsp.METHOD_TO_TYPES.get(method, (None,))[0]

    def get_result_type(self, method: str) -> Any:
        # The answer to a server's own request stays plain JSON.
        return lsp.METHOD_TO_TYPES.get(method, (None, lsp.ExecuteCommandResponse))[1]

    def send_request(self, method: str, params: Any = None, callback: Any = None, msg_id: Any = None) -> Future[Any]:
        """Cancelling the future cancels the request."""
        cancel = lsp.CancelParams(msg_id or str(uuid.uuid4()))
        future = super().send_request(method, params, callback, cancel.id)
        future.add_done_callback(lambda done: self.notify(lsp.CANCEL_REQUEST, cancel) if done.cancelled() else None)
        return future

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        """pygls calls this for every object in a message. `handle_message` gets the whole."""
        return data

    def handle_message(self, message: Any) -> None:
        data = {key: value for key, value in message.items() if value is not None} | {"jsonrpc": self.VERSION}
        try:
            typed = super().structure_message(data)
        except JsonRpcException:
            typed = None
        if "method" not in data:
            self.answered += 1
            super().handle_message(typed or cast(Any, lsp.ResponseErrorMessage(id=data["id"], error=_OFF_PROTOCOL)))
        elif "id" in data:
            # pygls declines a request for a method that it does not know.
            super().handle_message(typed or JsonRPCRequestMessage(data["id"], "unreadable", self.VERSION, None))
        else:
            if typed:
                super().handle_message(typed)
            self.overhear(data["method"], data.get("params"), typed is not None)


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


class ChildClient(LanguageClient):
    """The client of a server that is already running as `child`.

    `handlers` get the server's messages by method. After them `overhear` gets each notification's method, its
    parameters as JSON values, and whether they fit the protocol. `ended` is told how the child ended.
    """

    def __init__(
        self,
        server_name: str,
        child: Child,
        handlers: Mapping[str, Callable[[Any], object]],
        overhear: Callable[[str, Any, bool], None],
        ended: Callable[[str], None],
    ) -> None:
        assert child.stdin and child.stdout and child.stderr
        super().__init__("jade", "", cast(Any, _Protocol), lambda: _CONVERTER)
        self._server_name, self._child, self._ended = server_name, child, ended
        self._stderr, self._outbox = b"", _Outbox(child.stdin)
        self._wire = cast(_Protocol, self.protocol)
        self._wire.overhear = overhear
        self._wire.set_writer(self._outbox)
        for method, handler in handlers.items():
            # pygls sets attributes on a handler, which a bound method does not allow.
            self.feature(method)(partial(handler))
        self._drainer = threading.Thread(target=self._drain, args=(child.stderr,), name="lsp-stderr", daemon=True)
        self._drainer.start()
        threading.Thread(target=self._read, args=(child.stdout,), name="lsp-read", daemon=True).start()
        # A grandchild may hold the pipe open after the server has gone.
        threading.Thread(target=self._watch, name="lsp-exit", daemon=True).start()

    @property
    def answered(self) -> int:
        """How many replies have come."""
        return self._wire.answered

    def outcome(self, done: Future[Result]) -> Result | Declined:
        try:
            return done.result()
        except JsonRpcException as error:
            if error.message == _OFF_PROTOCOL.message:
                return OffProtocol(self._server_name)
            reason = _CONTINUED.sub(" ", error.message.strip()).partition("\n")[0][:300]
            return Declined(f"{self._server_name} says: {reason}", error.code)

    def _read(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError, MemoryError, OverflowError), pipe:
            io_.run(threading.Event(), pipe, self.protocol)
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
        self._outbox.close()
        self._ended(f"{self._server_name} crashed ({how}{': ' if last_words else ''}{last_words})")
