"""One running language server: its start, its state, its requests and its end."""

import concurrent.futures
import contextlib
import json
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, urlsplit

from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.languages.python.stage_interpreter import stage_interpreter
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Child, Children
from jade_mcp.semantics import handshake
from jade_mcp.semantics.family import Server, Signal
from jade_mcp.semantics.waiting import Crashed, Declined, NotReady
from jade_mcp.workspace.positions import ColumnUnit
from jade_mcp.workspace.text import printable

if TYPE_CHECKING:
    from jade_mcp.semantics.connection import RpcConnection

# Cancelled, content modified and server cancelled: the protocol's ways of saying "ask again".
_ASK_AGAIN = (-32800, -32801, -32802)
_EXPLANATION_LENGTH = 200
_ACKNOWLEDGED = (
    "client/registerCapability",
    "client/unregisterCapability",
    "window/workDoneProgress/create",
    "workspace/diagnostic/refresh",
)


@dataclass(frozen=True)
class Launch:
    spec: Server
    program: Path
    folder: Path
    cache: Path
    scratch: Path  # this server's alone, and removed when it stops
    python: Path
    environment: Mapping[str, str]
    project: str = ""  # `folder`, relative to the root

    @property
    def root(self) -> Path:
        return [self.folder, *self.folder.parents][len(Path(self.project).parts)]


class Published(NamedTuple):
    version: int | None
    items: list[Any]


def file_of(uri: str) -> str:
    """Servers differ in what they escape, so addresses are compared as paths."""
    parts = urlsplit(uri)
    return unquote(parts.path, errors="surrogateescape") if parts.scheme == "file" else uri


class LanguageServer:
    def __init__(self, launch: Launch, children: Children) -> None:
        self.spec, self.name = launch.spec, launch.spec.name
        self.scratch, self.stage = launch.scratch, launch.scratch / "stage"
        self.capabilities: dict[str, Any] = {}
        self.columns: ColumnUnit = self.spec.columns
        self.published: dict[str, Published] = {}
        self.failure = ""
        # Why it cannot see the whole project, if it has said so.
        self.handicap = ""
        self.checks_begun = 0
        self.check_fails = False
        # Named from the start, so that a draft is never checked before its settings have arrived.
        staged = dict.fromkeys([self.stage / launch.project, self.stage] * self.spec.imports_from_disk)
        self._folders = [launch.folder, *staged]
        self._launch, self._children = launch, children
        self._places = {"cache": str(launch.cache), "scratch": str(launch.scratch), "python": str(launch.python)}
        self._settings = handshake.filled(self.spec.settings, self._places)
        self._stage_settings = self._settings
        self._changed = threading.Condition()
        self._child: Child | None = None
        self._connection: RpcConnection | None = None
        self._greeted = False
        self._signalled = self.spec.ready is None
        self._progress: dict[object, str] = {}
        self._stuck: tuple[int | None, float] = (None, 0.0)
        threading.Thread(target=self._start, name="lsp-start", daemon=True).start()

    @property
    def state(self) -> str:
        if not self._greeted:
            return "starting"
        return "ready" if self._signalled and not self.working_on(self.spec.loading) else "loading"

    @property
    def stuck(self) -> bool:
        """Whether a request ran out of time, and none has been answered since."""
        return self._connection is not None and self._connection.answered == self._stuck[0]

    @property
    def hung(self) -> bool:
        return self.stuck and time.monotonic() - self._stuck[1] >= limits.SERVER_HANG_SECONDS

    def working_on(self, title: str) -> bool:
        return bool(title) and any(re.search(title, begun) for begun in list(self._progress.values()))

    def explained(self, cause: str, manifests: Sequence[str]) -> str:
        """Add its gravest remark on a manifest: a failed import shows only there, and not always as an error."""
        remarks = [
            (str(item.get("severity") or 1), os.path.relpath(file, self._launch.root), str(item.get("message")))
            for file, published in dict(self.published).items()
            if Path(file).name in manifests
            for item in published.items
            if isinstance(item, dict)
        ]
        if not remarks:
            return cause
        _, path, message = min(remarks)
        first_line = printable(message).partition("\n")[0][:_EXPLANATION_LENGTH].rstrip(".: ")
        return f"{cause}; it says of {path}: {first_line}"

    def wait(self, condition: Callable[[], object], deadline: Deadline) -> bool:
        """Wait until `condition`, which reads what the server has announced, holds."""

        def attempt(seconds: float) -> object:
            with self._changed:
                return self._changed.wait_for(lambda: self.failure or condition(), seconds)

        held = deadline.wait(attempt)
        if self.failure:
            raise Crashed(self.failure)
        return held

    def wait_greeted(self, deadline: Deadline) -> None:
        if not self.wait(lambda: self._greeted, deadline):
            raise self._late(f"{self.name} is still starting")

    def wait_ready(self, deadline: Deadline) -> None:
        if not self.wait(lambda: self.state == "ready", deadline):
            raise NotReady(f"{self.name} is still {self.state}")

    def notify(self, method: str, params: Any) -> None:
        assert self._connection
        self._connection.notify(method, params)

    def ask(self, method: str, params: Any, deadline: Deadline) -> Any:
        [answer] = self.ask_all(method, [params], deadline)
        if isinstance(answer, JadeError):
            raise answer
        return answer

    def ask_all(self, method: str, questions: Sequence[Any], deadline: Deadline) -> list[Any]:
        """Ask at once, and give each question's answer, or the `NotReady` or `Declined` that stands for it."""
        assert self._connection
        futures = [self._connection.request(method, params) for params in questions]
        try:
            return [self._answer(*asked, method, deadline) for asked in zip(futures, questions, strict=True)]
        finally:
            for future in futures:
                future.cancel()

    def stop(self, why: str = "") -> None:
        with self._changed:
            polite = self._greeted and not self.failure and not why
            self.failure = self.failure or why or f"{self.name} was stopped"
            child = self._child
            self._changed.notify_all()
        if child and polite and self._connection:
            with contextlib.suppress(Exception):
                self._connection.request("shutdown").result(0.3)
                self._connection.notify("exit")
                child.wait(0.2)
        if child:
            self._children.end(child)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _answer(self, future: Future[Any], params: Any, method: str, deadline: Deadline) -> Any:
        assert self._connection
        while _done_in_time(future, deadline):
            try:
                return future.result()
            except Declined as declined:
                if declined.code not in _ASK_AGAIN:
                    return declined
            if not deadline.remaining:
                break
            time.sleep(0.02)
            future = self._connection.request(method, params)
        future.cancel()
        return self._late(f"{self.name} did not answer in time")

    def _late(self, cause: str) -> NotReady:
        if self._connection and not self.stuck:
            self._stuck = self._connection.answered, time.monotonic()
        return NotReady(cause)

    def _start(self) -> None:
        launch = self._launch
        try:
            if self.spec.imports_from_disk:
                python = stage_interpreter(launch.python, launch.root, self.stage)
                self._stage_settings = handshake.filled(self.spec.settings, {**self._places, "python": str(python)})
            child = self._children.start(
                [launch.program, *handshake.filled(self.spec.command[1:], self._places)],
                cwd=launch.folder,
                env={**launch.environment, **handshake.filled(self.spec.environment, self._places)},
                stdin=subprocess.PIPE,
            )
            with self._changed:
                self._child = child
            if self.failure:
                self._children.end(child)
                return
            from jade_mcp.semantics.connection import RpcConnection

            self._connection = connection = RpcConnection(self.name, child, self._hear, self.stop)
            options = handshake.filled(self.spec.options, self._places)
            reply = connection.request("initialize", handshake.greeting(self._folders, options)).result()
            self.capabilities = dict(reply["capabilities"])
        except JadeError as error:
            self.stop(error.cause)
        except (OSError, KeyError, TypeError, ValueError) as error:
            self.stop(f"{self.name} could not start: {error!r}")
        else:
            if self.capabilities.get("positionEncoding") in ("utf-8", "utf-32"):
                self.columns = self.capabilities["positionEncoding"]
            connection.notify("initialized", {})
            if self._settings:
                connection.notify("workspace/didChangeConfiguration", {"settings": self._settings})
            with self._changed:
                self._greeted = True
                self._changed.notify_all()

    def _hear(self, method: str, params: Any) -> Any:
        if method == "workspace/configuration":
            return [handshake.section(self._settings_for(item), item.get("section")) for item in params["items"]]
        if method == "workspace/workspaceFolders":
            return handshake.workspace_folders(self._folders)
        if method == "workspace/applyEdit":
            return {"applied": False}
        with self._changed:
            self._changed.notify_all()
            if _signals(self.spec.ready, method, params):
                self._signalled = True
            elif _signals(self.spec.busy, method, params):
                self._signalled = False
            if self.spec.check_failed and method == self.spec.check_failed.method:
                self.check_fails = _signals(self.spec.check_failed, method, params)
            return self._note(method, params)

    def _settings_for(self, item: Mapping[str, Any]) -> Any:
        on_stage = Path(file_of(item.get("scopeUri") or "")).is_relative_to(self.stage)
        return self._stage_settings if on_stage else self._settings

    def _note(self, method: str, params: Any) -> Any:
        if method == "textDocument/publishDiagnostics":
            self.published[file_of(params["uri"])] = Published(params.get("version"), list(params["diagnostics"]))
        elif method == "$/progress":
            self._track(params["token"], params["value"])
        elif method == "window/showMessageRequest":
            answer, variable = handshake.consent(self.spec, params)
            if variable:
                self.handicap = f"{self.name} has not imported the build; set {variable}=1 to allow that"
            return answer
        elif method not in _ACKNOWLEDGED and not method.startswith(("window/log", "window/showMessage")):
            raise KeyError(method)
        return None

    def _track(self, token: object, value: Mapping[str, Any]) -> None:
        if value.get("kind") == "begin":
            self._progress[token] = title = str(value.get("title"))
            self.checks_begun += bool(self.spec.check_on_save and self.spec.check_on_save in title)
        elif value.get("kind") == "end":
            self._progress.pop(token, None)


def _done_in_time(future: Future[Any], deadline: Deadline) -> bool:
    return deadline.wait(lambda seconds: concurrent.futures.wait([future], seconds).done)


def _signals(signal: Signal | None, method: str, params: Any) -> bool:
    return signal is not None and signal.method == method and bool(re.search(signal.pattern, json.dumps(params)))
