"""The survey of the workspace as it is now."""

import functools
import threading
from collections.abc import Sequence

from jade_mcp.checks.discovery.survey import Survey
from jade_mcp.checks.project import ProjectFinder
from jade_mcp.checks.tree import Tree
from jade_mcp.workspace.text import as_shown
from jade_mcp.workspace.workspace import Workspace

_REMEMBERED_TEXTS = 1024


def read_tree(workspace: Workspace) -> Tree:
    @functools.lru_cache(_REMEMBERED_TEXTS)
    def read(path: str) -> str:
        source = workspace.peek(path) if path in workspace.files else None
        return as_shown(source.text) if source else ""

    return Tree(workspace.root, workspace.files.paths(), read)


class Projects:
    """Keeps a survey until a file or an area changes."""

    def __init__(self, workspace: Workspace, finders: Sequence[ProjectFinder]) -> None:
        self._finders = finders
        self._workspace = workspace
        self._latest: tuple[int, Survey] | None = None
        self._lock = threading.Lock()

    def survey(self) -> Survey:
        """Raises BadConfig."""
        areas = self._workspace.project().areas
        with self._lock:
            cursor = self._workspace.files.cursor
            if self._latest is None or self._latest[0] != cursor or self._latest[1].areas != areas:
                self._latest = cursor, Survey(read_tree(self._workspace), areas, self._finders)
            return self._latest[1]
