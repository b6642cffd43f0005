"""Where a language's folder puts the code that one of its servers needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.waiting import Declined, OffProtocol
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from jade_mcp.semantics.documents import Documents
    from jade_mcp.semantics.server import LanguageServer
    from jade_mcp.semantics.texts import Spot, Text


class ServerAdapter:
    """What one running server needs beyond the protocol. This default needs nothing; a subclass overrides a part."""

    # A copy of the workspace in which drafts are shown, for a server that reads imports from the disk alone.
    stage: Path | None = None

    # The protocol's names for languages that hold the family's code, and that this server reads as they are.
    language_ids: Mapping[str, str] = {}

    # Which declarations `move_declaration` takes, in words. Empty if the server has no such refactoring.
    moves = ""

    def __init__(self, server: LanguageServer) -> None:
        self.server = server

    @staticmethod
    def places(programs: Programs | None, folder: str) -> dict[str, str]:
        """More `{place}`s for the server's description. `programs` is None in a trial start, outside any project."""
        return {}

    @staticmethod
    def is_unsuited(programs: Programs, folder: str) -> bool:
        """Whether this server is the last choice for the project in `folder`."""
        return False

    @staticmethod
    def may_start_unasked(workspace: Workspace, folder: str) -> bool:
        """Whether merely reading a file of the project in `folder` may start this server."""
        return True

    def is_outdated(self) -> bool:
        """Whether something has changed that the server only takes in as it starts."""
        return False

    def places_for(self, scope: str) -> Mapping[str, str]:
        """The places in the settings of the file or folder `scope`."""
        return self.server.places

    def unread_in(self, text: Text) -> str:
        """The code of this file that the server does not read, in words, if there is any."""
        part = text.embedded.unread if text.embedded else ""
        return f"the {part} of {text.path}, which {self.server.name} does not read" if part else ""

    def before_sync(self, deadline: Deadline) -> None:
        """Called before the server is told of changes."""

    def restage(self, drafts: Mapping[str, str | None], changed: Iterable[str]) -> list[lsp.FileEvent]:
        """Bring the stage up to date with the drafts and the `changed` files, and give what changed on it."""
        return []

    def announce(self, events: list[lsp.FileEvent]) -> None:
        self.server.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams(events))

    def after_sync(self, deadline: Deadline) -> None:
        """Returns once the server has taken in the changes."""

    def move_declaration(self, documents: Documents, place: Spot, to: str, deadline: Deadline) -> lsp.WorkspaceEdit:
        """The edits that take the declaration whose name is at `place` to the file `to`."""
        raise Declined(f"{self.server.name} cannot move a declaration")

    def diagnose(
        self, documents: Documents, paths: Sequence[str], deadline: Deadline
    ) -> list[Sequence[lsp.Diagnostic] | Unavailable]:
        """For each open file its diagnostics, or the failure that stands for them."""
        server = self.server
        questions = [lsp.DocumentDiagnosticParams(documents.addresses.identify(path)) for path in paths]
        return [
            answer if isinstance(answer, Unavailable) else getattr(answer, "items", OffProtocol(server.name))
            for answer in server.ask_all(server.client.text_document_diagnostic, questions, deadline)
        ]
