"""Moves the revision when a file that Jade has read or written changes from outside."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from jade_mcp.errors import JadeError, OverLimit
from jade_mcp.platform.files import stamp_of
from jade_mcp.workspace.disk import FileState, read_confined, read_state
from jade_mcp.workspace.files import FileSet
from jade_mcp.workspace.journal import Journal, Version, version_of


class Tracker:
    """Keeps the journal's known versions in line with the disk."""

    def __init__(
        self, root: Path, journal: Journal, files: FileSet, settled: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._root = root
        self._journal = journal
        self._files = files
        self._settled = settled
        self._cursor = 0
        # Known files that the change feed does not cover, such as ignored ones, with their last stamps.
        self._unlisted: dict[str, str] = {}
        self._lock = threading.Lock()

    def read(self, path: str) -> FileState | None:
        """The file as it is now, with the journal brought into line."""
        state = read_state(self._root, path)
        known = self._journal.known(path)
        if known is None and state is None:
            return None
        if self._cursor and path not in self._files:
            self._unlisted.setdefault(path, "")
        if known is None and state and not self._journal.unfinished():
            self._journal.remember(path, state)
        elif known != (version_of(state),):
            with self._settled():
                state = read_state(self._root, path)
                if state:
                    self._journal.remember(path, state)
                self.reconcile([path])
        return state

    def catch_up(self) -> None:
        with self._lock:
            suspects, stamps = self._suspects()
        if any(map(self._difference, suspects)):
            with self._settled():
                self.reconcile(suspects)
        if stamps:
            self._journal.restamp(stamps.items())

    def reconcile(self, paths: Iterable[str]) -> None:
        """Record, as one revision, those of `paths` that differ from their known versions. Needs the lock."""
        if found := self.differences(paths):
            self._journal.record("outside", found)

    def differences(self, paths: Iterable[str]) -> list[tuple[str, Version | None, FileState | None]]:
        """Those of `paths` that differ from their known versions, with both."""
        return list(filter(None, map(self._difference, sorted(paths))))

    def unlisted_changes(self) -> list[str]:
        """Known files outside the change feed, such as ignored ones, whose stamps have moved."""
        return [path for path, stamp in list(self._unlisted.items()) if stamp != self._stamp(path)]

    def _stamp(self, path: str) -> str:
        return str(tuple(stamp_of(f"{self._root}/{path}", links_too=True) or ()))

    def written(self, paths: Iterable[str]) -> None:
        self._unlisted.update({path: "" for path in paths if self._cursor and path not in self._files})

    def _difference(self, path: str) -> tuple[str, Version | None, FileState | None] | None:
        known = self._journal.known(path)
        if known is None:
            return None
        try:
            state = read_confined(self._root, path)
        except JadeError:
            state = None
        return None if known[0] == version_of(state) else (path, known[0], state)

    def _suspects(self) -> tuple[set[str], dict[str, str]]:
        """Paths that may have changed, and the stamps to store for them. Never waits for the first listing."""
        changed: set[str] = set()
        if self._cursor:
            try:
                self._cursor, changed = self._files.changes_since(self._cursor)
            except OverLimit:
                self._cursor = 0
        if self._cursor:
            for path in filter(self._files.__contains__, changed):
                self._unlisted.pop(path, None)
            last = self._unlisted
        else:
            cursor, last = self._files.last_cursor, self._journal.known_stamps()
            if cursor:
                self._cursor, self._unlisted = cursor, {path: "" for path in last if path not in self._files}
        now = {path: self._stamp(path) for path in list(last)}
        stamps = {path: stamp for path, stamp in now.items() if last.get(path) != stamp}
        self._unlisted.update({path: stamps[path] for path in stamps.keys() & self._unlisted.keys()})
        return changed | stamps.keys(), stamps
