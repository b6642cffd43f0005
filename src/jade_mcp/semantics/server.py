"""One running language server: its start, its state, its requests and its end."""

from __future__ import annotations

import concurrent.futures
import contextlib
import json
import math
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jade_mcp import limits
from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import path_of_uri, relative
from jade_mcp.platform.process import Child, Children
from jade_mcp.semantics import handshake, lsp
from jade_mcp.semantics.family import Server, Signal
from jade_mcp.semantics.waiting import Crashed, Declined, NotReady, OffProtocol
from jade_mcp.workspace.positions import ColumnUnit
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.text import printable

if TYPE_CHECKING:
    from jade_mcp.semantics.connection import ChildClient

Question = TypeVar("Question")
Result = TypeVar("Result")

# Cancelled, content modified and server cancelled: the protocol's ways of saying "ask again".
_ASK_AGAIN = (-32800, -32801, -32802)
_EXPLANATION_LENGTH = 200
_COLUMN_UNITS: dict[str, ColumnUnit] = {"utf-8": "utf-8", "utf-32": "utf-32"}


@dataclass(frozen=True)
class Launch:
    """All that it takes to start one server."""

    spec: Server
    program: Path
    folder: Path
    cache: Path
    scratch: Path  # this server's alone, and removed when it stops
    places: Mapping[str, str]  # its adapter's
    environment: Mapping[str, str]
    project: str = ""  # `folder`, relative to the root
    programs: Programs | None = None  # None in a trial start, outside any project

    @property
    def root(self) -> Path:
        return [self.folder, *self.folder.parents][len(Path(self.project).parts)]


def file_of(uri: str) -> str:
    """Servers differ in what they escape, so addresses are compared as paths."""
    return path_of_uri(uri) if uri.startswith("file:") else uri


class LanguageServer:
    """A server process, which starts in the background. Its `client` is there once `wait_greeted` has returned."""

    client: ChildClient
    capabilities: lsp.ServerCapabilities

    def __init__(self, launch: Launch, children: Children) -> None:
        self.launch, self.spec, self.name = launch, launch.spec, launch.spec.name
        self.places = {"cache": str(launch.cache), "scratch": str(launch.scratch), **launch.places}
        self.adapter = self.spec.adapter(self)
        self.columns: ColumnUnit = self.spec.columns
        # The last report that it sent of each file; None if that broke the protocol.
        self.published: dict[str, lsp.PublishDiagnosticsParams | None] = {}
        self.failure = ""
        # Why it cannot see the whole project, if it has said so.
        self.blind_spot = ""
        # How many checks of saved files have begun, and how many must have for the last save to be covered.
        self.checks_begun, self.checks_due = 0, 1
        self.check_fails = False
        # Named from the start, so that a draft is never checked before its settings have arrived.
        staged = [stage / launch.project, stage] if (stage := self.adapter.stage) else []
        self._folders = list(dict.fromkeys([launch.folder, *staged]))
        self._children = children
        self._changed = threading.Condition()
        self._child: Child | None = None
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
        return hasattr(self, "client") and self.client.answered == self._stuck[0]

    @property
    def hung(self) -> bool:
        return self.stuck and time.monotonic() - self._stuck[1] >= limits.SERVER_HANG_SECONDS

    def working_on(self, title: str) -> bool:
        return bool(title) and any(re.search(title, begun) for begun in list(self._progress.values()))

    def explained(self, cause: str, manifests: Sequence[str]) -> str:
        """Add its gravest remark on a manifest: a failed import shows only there, and not always as an error."""
        remarks = [
            (item.severity or 1, relative(file, str(self.launch.root)), item.message)
            for file, published in dict(self.published).items()
            if published and Path(file).name in manifests
            for item in published.diagnostics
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

    def ask(self, request: Callable[[Question], Future[Result]], question: Question, deadline: Deadline) -> Result:
        """`request` is a method of `client`."""
        [answer] = self.ask_all(request, [question], deadline)
        if isinstance(answer, Unavailable):
            raise answer
        return answer

    def ask_all(
        self, request: Callable[[Question], Future[Result]], questions: Sequence[Question], deadline: Deadline
    ) -> list[Result | Unavailable]:
        """Ask at once, and give each question's answer, or the `NotReady` or `Declined` that stands for it."""
        if self.spec.one_at_a_time and len(questions) > 1:
            return [answer for question in questions for answer in self.ask_all(request, [question], deadline)]
        asked = [(request(question), partial(request, question)) for question in questions]
        try:
            return [self._answer(future, ask_again, deadline) for future, ask_again in asked]
        finally:
            for future, _ in asked:
                future.cancel()

    def stop(self, why: str = "") -> None:
        with self._changed:
            polite = self._greeted and not self.failure and not why
            self.failure = self.failure or why or f"{self.name} was stopped"
            child = self._child
            self._changed.notify_all()
        if child and polite:
            with contextlib.suppress(Exception):
                self.client.shutdown(None).result(0.3)
                self.client.exit(None)
                child.wait(0.2)
        if child:
            self._children.end(child)
        shutil.rmtree(self.launch.scratch, ignore_errors=True)

    def _answer(
        self, future: Future[Result], ask_again: Callable[[], Future[Result]], deadline: Deadline
    ) -> Result | Unavailable:
        while self._done_in_time(future, deadline):
            answer = self.client.outcome(future)
            if not (isinstance(answer, Declined) and answer.code in _ASK_AGAIN):
                return answer
            if not deadline.nap():
                break
            future = ask_again()
        future.cancel()
        return self._late(f"{self.name} did not answer in time")

    def _done_in_time(self, future: Future[Any], deadline: Deadline) -> bool:
        deadline.wait(lambda seconds: future.done() or self.failure or concurrent.futures.wait([future], seconds).done)
        if self.failure and not future.done():
            raise Crashed(self.failure)
        return future.done()

    def _late(self, cause: str) -> NotReady:
        if hasattr(self, "client") and not self.stuck:
            self._stuck = self.client.answered, time.monotonic()
        return NotReady(cause)

    def _start(self) -> None:
        launch, fill = self.launch, partial(handshake.filled, places=self.places)
        try:
            child = self._children.start(
                [launch.program, *fill(self.spec.command[1:])],
                cwd=launch.folder,
                env={**launch.environment, **fill(self.spec.environment)},
                stdin=subprocess.PIPE,
            )
            with self._changed:
                self._child = child
            if self.failure:
                self._children.end(child)
                return
            # Only now, so that the server starts while the libraries load.
            from jade_mcp.semantics.connection import ChildClient

            self.client = client = ChildClient(self.name, child, self._handlers(), self._overhear, self.stop)
            greeting = handshake.greeting(self._folders, fill(self.spec.options), self.spec.file_operations)
            if not (reply := self.ask(client.initialize, greeting, Deadline(math.inf))):
                raise OffProtocol(self.name)
        except JadeError as error:
            self.stop(error.cause)
        except (OSError, ValueError) as error:
            self.stop(f"{self.name} could not start: {error!r}")
        else:
            self.capabilities = reply.capabilities
            self.columns = _COLUMN_UNITS.get(self.capabilities.position_encoding or "", self.columns)
            client.initialized(lsp.InitializedParams())
            if self.spec.settings:
                client.workspace_did_change_configuration(lsp.DidChangeConfigurationParams(fill(self.spec.settings)))
            with self._changed:
                self._greeted = True
                self._changed.notify_all()

    def _handlers(self) -> dict[str, Callable[[Any], object]]:
        """A server hangs if its requests go unanswered."""
        return {
            lsp.CLIENT_REGISTER_CAPABILITY: lambda _: None,
            lsp.CLIENT_UNREGISTER_CAPABILITY: lambda _: None,
            lsp.WINDOW_WORK_DONE_PROGRESS_CREATE: lambda _: None,
            lsp.WORKSPACE_DIAGNOSTIC_REFRESH: lambda _: None,
            lsp.WORKSPACE_APPLY_EDIT: lambda _: lsp.ApplyWorkspaceEditResult(applied=False),
            lsp.WORKSPACE_WORKSPACE_FOLDERS: lambda _: handshake.workspace_folders(self._folders),
            lsp.WORKSPACE_CONFIGURATION: lambda asked: [self._setting(item) for item in asked.items],
            lsp.WINDOW_SHOW_MESSAGE_REQUEST: self._consent,
            lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda report: self.published.update({file_of(report.uri): report}),
            lsp.PROGRESS: self._track,
        }

    def _overhear(self, method: str, params: Any, readable: bool) -> None:
        with self._changed:
            self._changed.notify_all()
            if _signals(self.spec.ready, method, params):
                self._signalled = True
            elif _signals(self.spec.busy, method, params):
                self._signalled = False
            if self.spec.check_failed and method == self.spec.check_failed.method:
                self.check_fails = _signals(self.spec.check_failed, method, params)
            if method == lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS and not readable:
                self.published[file_of(params["uri"])] = None

    def _setting(self, item: lsp.ConfigurationItem) -> Any:
        settings = handshake.filled(self.spec.settings, self.adapter.places_for(file_of(item.scope_uri or "")))
        for key in item.section.split(".") if item.section else ():
            settings = settings.get(key) if isinstance(settings, dict) else None
        return settings

    def _consent(self, question: lsp.ShowMessageRequestParams) -> lsp.MessageActionItem | None:
        if not self.spec.consent or self.spec.consent[0] not in question.message.lower():
            return None
        _, yes, variable = self.spec.consent
        if os.environ.get(variable) != "1":
            self.blind_spot = f"{self.name} has not imported the build; set {variable}=1 to allow that"
            return None
        return next((action for action in question.actions or () if action.title == yes), None)

    def _track(self, progress: lsp.ProgressParams) -> None:
        value = progress.value or {}
        if value.get("kind") == "begin":
            self._progress[progress.token] = title = str(value.get("title"))
            self.checks_begun += bool(self.spec.check_on_save and self.spec.check_on_save in title)
        elif value.get("kind") == "end":
            self._progress.pop(progress.token, None)


def _signals(signal: Signal | None, method: str, params: Any) -> bool:
    return signal is not None and signal.method == method and bool(re.search(signal.pattern, json.dumps(params)))
