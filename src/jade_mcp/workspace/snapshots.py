"""A copy of every file from before a command, since nothing tells in advance which ones it will write."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from jade_mcp import limits
from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.platform.files import Stamp, stamp_of
from jade_mcp.platform.paths import parents
from jade_mcp.platform.spelling import spelling_under
from jade_mcp.workspace.disk import FileState, read_state
from jade_mcp.workspace.files import FileSet
from jade_mcp.workspace.git import Git
from jade_mcp.workspace.state import make_private

# For fewer files than this, copying them is quicker than asking git which of them it holds.
_WORTH_ASKING_GIT = 50
# Build tools put this in a folder that holds nothing but their output.
_CACHE_MARK = "CACHEDIR.TAG"


class _Copy(NamedTuple):
    """Where a file's bytes are: in git under `blob`, or in the pack from `offset`. With neither, they are not kept."""

    stamp: Stamp
    mode: int = 0
    size: int = 0
    blob: str = ""
    offset: int | None = None


@dataclass(frozen=True)
class WorkspaceCopy:
    """The workspace at one moment. `repositories` are the folders that have a git of their own."""

    cursor: int
    copies: Mapping[str, _Copy]
    unsearched: set[str]
    folders: set[str]
    repositories: set[str]
    pack: IO[bytes]


class Snapshots:
    """Takes snapshots, each at the cost of what has changed since the last."""

    def __init__(self, root: Path, files: FileSet, git: Git, cache: Path, never_source: Sequence[str]) -> None:
        self._root, self._files, self._git, self._cache = root, files, git, cache
        self._never_source = {pattern.rstrip("/") for pattern in never_source}
        self._staged: dict[str, tuple[int, str]] = {}
        self._latest: WorkspaceCopy | None = None
        self._lock = threading.Lock()

    def take(self) -> WorkspaceCopy:
        with self._lock:
            last, self._latest = self._latest, None
            # The pack only grows, so it is begun anew once it is mostly old versions.
            if last is None or last.pack.tell() > 2 * limits.COMMAND_BYTES:
                pack = tempfile.TemporaryFile(dir=make_private(self._cache))  # noqa: SIM115
                last = WorkspaceCopy(0, {}, set(), set(), set(), pack)
            folders, unsearched = self._files.beside()
            cursor, touched = self.changed_since(last)
            copies = self._copied(last, touched) if touched else last.copies
            looked_at = (folders - last.folders | last.repositories) - {""}
            repositories = {folder for folder in looked_at if os.path.lexists(f"{self._root}/{folder}/.git")}
            self._latest = WorkspaceCopy(cursor, copies, unsearched, folders, repositories, last.pack)
            return self._latest

    def changed_since(self, snapshot: WorkspaceCopy) -> tuple[int, set[str]]:
        """The files' cursor now, and the paths that may no longer be as in the snapshot."""
        cursor, touched = self._files.changes_since(snapshot.cursor)
        for path in snapshot.unsearched | self._files.beside()[1]:
            copy = snapshot.copies.get(path)
            if self.stamp(path) != (copy and copy.stamp):
                touched.add(path)
        return cursor, touched

    def load(self, snapshot: WorkspaceCopy, paths: Iterable[str]) -> dict[str, FileState]:
        """Those of the files that the snapshot can give back."""
        copies = {path: snapshot.copies[path] for path in paths}
        found = {}
        with self._lock:
            for path, copy in copies.items():
                if copy.offset is not None:
                    snapshot.pack.seek(copy.offset)
                    found[path] = FileState(snapshot.pack.read(copy.size), copy.mode)
            snapshot.pack.seek(0, os.SEEK_END)
        in_git = {path: copy.blob for path, copy in copies.items() if copy.blob}
        with suppress(Unavailable):
            for path, data in zip(in_git, self._git.blobs(list(in_git.values())), strict=True):
                if data is not None:
                    found[path] = FileState(data, copies[path].mode)
        return found

    def litter(self, paths: Iterable[str]) -> dict[str, str]:
        """Those that are untracked and lie in a folder of caches or installed packages, each with that folder."""
        loose = [path for path in paths if path not in self._staged]
        folders = {folder for path in loose for folder in parents(path)} - {""}
        littered = {
            folder
            for folder in folders
            if os.path.basename(folder) in self._never_source or os.path.exists(f"{self._root}/{folder}/{_CACHE_MARK}")
        }
        return {path: folder for path in loose for folder in parents(path) if folder in littered}

    def stamp(self, path: str) -> Stamp | None:
        is_spelt_so = spelling_under(self._root).on_disk(path) == path
        return stamp_of(f"{self._root}/{path}", links_too=True) if is_spelt_so else None

    def _copied(self, last: WorkspaceCopy, touched: set[str]) -> dict[str, _Copy]:
        if not last.cursor or len(touched) >= _WORTH_ASKING_GIT:
            self._staged = {} if self._git.problem else self._git.staged()
        copies = {path: copy for path, copy in last.copies.items() if path not in touched}
        room = limits.COMMAND_BYTES - sum(copy.size for copy in copies.values() if copy.offset is not None)
        stamps = {path: stamp for path in touched if (stamp := self.stamp(path))}
        litter = self.litter(stamps)
        for path, stamp in sorted(stamps.items(), key=lambda item: item[1].size):
            copies[path], blob = _Copy(stamp), self._staged.get(path, (0, ""))[1]
            with suppress(JadeError):
                state = read_state(self._root, path) if path not in litter and (blob or stamp.size <= room) else None
                # Git's own word that a file is unchanged would overlook what its filters and line endings alter.
                if state and blob and _object_name(state.data, len(blob)) == blob:
                    copies[path] = _Copy(stamp, state.mode, len(state.data), blob)
                elif state and stamp.size <= room:
                    copies[path] = _Copy(stamp, state.mode, len(state.data), offset=last.pack.tell())
                    room -= last.pack.write(state.data)
        last.pack.flush()
        return copies


def _object_name(data: bytes, length: int) -> str:
    digest = hashlib.sha1(usedforsecurity=False) if length == 40 else hashlib.sha256()
    digest.update(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()
