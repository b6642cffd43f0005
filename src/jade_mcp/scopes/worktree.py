"""What lives as long as a worktree is open. Each group of engines is imported and built on first use."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from jade_mcp.editing.seen import Seen
from jade_mcp.languages.registry import provided
from jade_mcp.platform.folders import HeldFolder
from jade_mcp.platform.memory import release_free_memory
from jade_mcp.platform.process import Children
from jade_mcp.syntax.language import language_named, language_of
from jade_mcp.workspace.authors import Author
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.protection import Access
from jade_mcp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from jade_mcp.checks.jobs import Jobs
    from jade_mcp.scopes.checking import Checking
    from jade_mcp.scopes.editing import Editing
    from jade_mcp.scopes.executing import Executing
    from jade_mcp.scopes.reading import Reading
    from jade_mcp.workspace.commands import DeclaredCommands
    from jade_mcp.workspace.notes import Notes

_SECONDS_BETWEEN_TRIMS = 2


def open_workspace(
    root: Path, children: Children, author: Author | None = None, access: Access | None = None
) -> Workspace:
    return Workspace(root, children, provided("places", "FOLDERS"), author or Author(), access or Access())


class Worktree:
    """One checkout, and the engines that work on it."""

    def __init__(
        self, root: Path, children: Children, jobs: Callable[[], Jobs], seen: Seen, author: Author, access: Access
    ) -> None:
        self.children, self._jobs, self.seen = children, jobs, seen
        self.workspace = open_workspace(root, children, author, access)
        self.folder = HeldFolder(root)
        self.programs = Programs(self.workspace)
        self._reading: Reading | None = None
        self._editing: Editing | None = None
        self._checking: Checking | None = None
        self._executing: Executing | None = None
        self._building = threading.RLock()
        self._anticipated: set[str] = set()
        self._next_trim = 0.0

    @property
    def jobs(self) -> Jobs:
        self.workspace.files.expect_changes()
        return self._jobs()

    @property
    def commands(self) -> DeclaredCommands:
        from jade_mcp.workspace.commands import DeclaredCommands

        return DeclaredCommands(self.workspace)

    @property
    def notes(self) -> Notes:
        from jade_mcp.workspace.notes import Notes

        return Notes(self.workspace)

    @property
    def reading(self) -> Reading:
        from jade_mcp.scopes.reading import Reading

        with self._building:
            self._reading = self._reading or Reading(self)
            return self._reading

    @property
    def editing(self) -> Editing:
        from jade_mcp.scopes.editing import Editing

        with self._building:
            self._editing = self._editing or Editing(self)
            return self._editing

    @property
    def checking(self) -> Checking:
        from jade_mcp.scopes.checking import Checking

        self.workspace.files.expect_changes()
        with self._building:
            self._checking = self._checking or Checking(self)
            return self._checking

    @property
    def executing(self) -> Executing:
        from jade_mcp.scopes.executing import Executing

        self.workspace.files.expect_changes()
        with self._building:
            self._executing = self._executing or Executing(self)
            return self._executing

    @property
    def busy(self) -> bool:
        """Whether a job or a program is running, which closing would end."""
        return any(group.busy for group in (self._checking, self._executing) if group)

    def anticipate_edit(self, path: str) -> None:
        """The file has been read, so its language server may soon be needed."""
        language, folder = language_of(path), os.path.dirname(path)
        language = language_named(language.guest) if language and language.guest else language
        if language and language.preloads_server and folder not in self._anticipated and path in self.workspace.files:
            self._anticipated.add(folder)
            threading.Thread(target=lambda: self.editing.pool.preload(path), name="lsp-preload", daemon=True).start()

    def follow_up(self) -> None:
        """A call has ended, so the servers are free for late checks, and what it parsed can be given back."""
        if self._editing:
            self._editing.late_checks.resume()
            if time.monotonic() >= self._next_trim:
                self._next_trim = time.monotonic() + _SECONDS_BETWEEN_TRIMS
                release_free_memory()

    def close(self) -> None:
        """From the top down, so that no engine outlives one that it uses."""
        for part in (self._executing, self._checking, self._editing, self._reading, self.workspace, self.folder):
            try:
                if part:
                    part.close()
            except Exception:
                logging.getLogger("jade_mcp").exception("closing %s", type(part).__name__)
