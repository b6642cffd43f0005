"""What Python's servers need beyond the protocol."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from jade_mcp.errors import Unavailable
from jade_mcp.languages.python.places import project_interpreter
from jade_mcp.languages.python.stage import build_stage, stage_interpreter
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics import lsp
from jade_mcp.semantics.adapter import ServerAdapter
from jade_mcp.semantics.server import LanguageServer
from jade_mcp.semantics.waiting import NotReady
from jade_mcp.workspace.programs import Programs

_FIRST_PAUSE_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.05
_WATCHER = "from jade_beacon import batch\n"


class InterpreterAdapter(ServerAdapter):
    """Gives `{python}`, the project's interpreter, and `{prefix}`, the folder that it is installed in."""

    @staticmethod
    def places(programs: Programs | None, folder: str) -> dict[str, str]:
        python = (project_interpreter(programs, folder) if programs else None) or Path(sys.executable)
        return {"python": str(python), "prefix": str(python.parent.parent)}


class PyreflyAdapter(InterpreterAdapter):
    """pyrefly reads imports from the disk even while they are open, and takes in changes in the background.

    The beacon is a private module that changes with each batch of files. Once pyrefly sees it, it has seen them all.
    """

    stage: Path

    def __init__(self, server: LanguageServer) -> None:
        super().__init__(server)
        self.stage = server.launch.scratch / "stage"
        self._staged: Mapping[str, str | None] = {}
        self._stale_on_stage: set[str] = set()
        self._beacon = server.launch.scratch / "beacon" / "jade_beacon.py"
        self._watcher = self._beacon.with_name("jade_watcher.py")
        self._batches_sent = self._batches_seen = 0

    def places_for(self, scope: str) -> Mapping[str, str]:
        return self._stage_places if is_under(scope, self.stage) else self.server.places

    def before_sync(self, deadline: Deadline) -> None:
        """The server must have read the beacon once, or it would read the newest text and prove nothing."""
        if not self._batches_sent:
            self._advance_beacon()
            self._watcher.with_name("pyrefly.toml").write_text("skip-interpreter-query = true\n")
            self._watcher.write_text(_WATCHER)
            watcher = lsp.TextDocumentItem(self._watcher.as_uri(), "python", 1, _WATCHER)
            self.server.client.text_document_did_open(lsp.DidOpenTextDocumentParams(watcher))
        self.after_sync(deadline)

    def restage(self, drafts: Mapping[str, str | None], changed: Iterable[str]) -> list[lsp.FileEvent]:
        self._stale_on_stage.update(changed if self._staged else ())
        if not drafts or (drafts == self._staged and not self._stale_on_stage):
            return []
        try:
            build_stage(self.server.launch.root, self.stage, drafts)
        except OSError as error:
            raise Unavailable(f"cannot show {self.server.name} the draft: {error.strerror}") from error
        differing = [self.stage / path for path in sorted({*self._stale_on_stage, *self._staged, *drafts})]
        self._staged, self._stale_on_stage = drafts, set()
        # Announced as new, since a file may have come or gone and the server remembers failed imports.
        kinds = lsp.FileChangeType
        return [lsp.FileEvent(file.as_uri(), kinds.Created if file.exists() else kinds.Deleted) for file in differing]

    def announce(self, events: list[lsp.FileEvent]) -> None:
        self._advance_beacon()
        super().announce([*events, lsp.FileEvent(self._beacon.as_uri(), lsp.FileChangeType.Changed)])

    def after_sync(self, deadline: Deadline) -> None:
        server, pause = self.server, _FIRST_PAUSE_SECONDS
        batch = lsp.HoverParams(lsp.TextDocumentIdentifier(self._watcher.as_uri()), lsp.Position(0, 25))
        while self._batches_seen != self._batches_sent:
            if f"Batch{self._batches_sent}_" in str(server.ask(server.client.text_document_hover, batch, deadline)):
                self._batches_seen = self._batches_sent
            elif not deadline.remaining:
                raise NotReady(f"{server.name} is still reading the changed files")
            else:
                time.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)

    @cached_property
    def _stage_places(self) -> dict[str, str]:
        places = self.server.places
        return {**places, "python": str(stage_interpreter(Path(places["python"]), self.server.launch.root, self.stage))}

    def _advance_beacon(self) -> None:
        self._batches_sent += 1
        self._beacon.parent.mkdir(exist_ok=True)
        self._beacon.write_text(f"class Batch{self._batches_sent}_: ...\nbatch = Batch{self._batches_sent}_()\n")
