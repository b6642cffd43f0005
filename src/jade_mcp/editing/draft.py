"""Changes that are planned but not yet written. Each step sees the result of those before it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from jade_mcp.editing.splicing import Splice, spliced
from jade_mcp.errors import Advice, Cancelled, Forbidden, NotFound, Unsafe
from jade_mcp.index.tally import Tally
from jade_mcp.platform.files import new_file_mode
from jade_mcp.platform.paths import is_under, parents, slashed
from jade_mcp.workspace import disk
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.paths import check_writable_name, refuse_if_behind_link
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import BINARY_WINDOW, encoding_for_new
from jade_mcp.workspace.workspace import Workspace

__all__ = ["Draft", "FileEdit", "Splice"]


class FileEdit(NamedTuple):
    """A text file before and after. None is a file that does not exist."""

    path: str
    before: Source | None
    after: Source | None


@dataclass
class _File:
    original: FileState | None
    current: FileState | None
    before: Source | None
    after: Source | None
    moved_from: "_File | None" = None


class Draft:
    """The files that an edit touches, each as it is on disk and as planned."""

    def __init__(self, workspace: Workspace, cancelled: threading.Event | None = None) -> None:
        self._workspace = workspace
        self.cancelled = cancelled or threading.Event()
        self._files: dict[str, _File] = {}
        # The paths of the files that the draft makes, by what all their spellings share.
        self._made: dict[str, str] = {}
        self.notes: list[str] = []
        self.deleted_names: list[str] = []
        self.removed_folders: set[str] = set()
        self.formatted: set[str] = set()  # by a step, so that they need not be again
        # What the steps could not verify. The edit's check reports it.
        self.tally = Tally()
        self.last_steps: list[Callable[[], None]] = []

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled("the call was cancelled; nothing was written")

    def finish(self) -> None:
        """Take the steps that had to wait until all the others were planned."""
        for step in self.last_steps:
            step()

    def resolve(self, path: str) -> str:
        # A link that an earlier step deleted no longer leads anywhere.
        itself = self._itself(path)
        file = self._files.get(itself)
        return itself if file and not (file.current and file.current.is_link) else self._workspace.resolve(path)

    def exists(self, path: str) -> bool:
        return self._file(self.resolve(path)).current is not None

    def is_folder(self, resolved: str) -> bool:
        inside = (path for path, file in self._files.items() if file.current and path != resolved)
        is_on_disk = (self._workspace.root / resolved).is_dir() and resolved not in self.removed_folders
        return is_on_disk or any(is_under(path, resolved) for path in inside)

    def listed(self) -> list[str]:
        """The workspace's files as the draft has them so far."""
        changed = {change.path: change.after and not change.after.is_link for change in self.changes()}
        return [path for path in sorted({*self._workspace.files.paths(), *changed}) if changed.get(path, True)]

    def source(self, path: str) -> Source:
        """The file as the draft has it so far."""
        path = self.resolve(path)
        file = self._file(path)
        if file.current is None or file.current.is_link:
            raise self.missing(path)
        return file.after or Source.from_bytes(path, file.current.data)

    def missing(self, path: str) -> NotFound:
        file = self._files.get(path)
        deleted = file and file.original and not file.current
        return NotFound(f"{path} was deleted by an earlier edit") if deleted else self._workspace.missing(path)

    def sha256_on_disk(self, path: str) -> str:
        state = self._file(self.resolve(path)).original
        return state.sha256 if state else ""

    def original(self, path: str) -> Source | None:
        """The file as it is on disk, if it is text; for one that the draft moves, under its old name."""
        file = self._file(self.resolve(path))
        return (file.moved_from or file).before

    def splice(self, path: str, splices: Iterable[Splice], stored: bool = False) -> None:
        """With `stored`, the offsets are those of `Source.as_stored`."""
        source = self.source(path)
        file = self._writable(source.path)
        assert file.current
        edited = source.as_stored() if stored else source
        result = edited.with_text(spliced(edited.text, splices))
        if container := source.encoding.container:
            result = Source.from_bytes(source.path, result.data)
            if not result.encoding.container:
                raise Unsafe(
                    f"{source.path} would no longer be valid; nothing was written",
                    "Edit it as read_range shows it, not as it is stored.",
                )
            self.notes += filter(None, [container.losses(source.encoding.stored, result.encoding.stored)])
        self._put(file, result, file.current.mode)
        if source.encoding.guessed:
            self.notes.append(f"{source.path} is not UTF-8; it was read and written as Windows-1252")

    def create(self, path: str, text: str) -> None:
        path, file = self._vacant(path)
        encoding = encoding_for_new(path, text)
        source = Source.from_bytes(path, encoding.encode(_checked(path, text), path))
        reuses_mode = file.original and not file.original.is_link
        self._put(file, source, file.original.mode if file.original and reuses_mode else new_file_mode())

    def delete(self, path: str) -> str:
        """Deletes a symlink itself, not what it leads to. Returns the path that goes."""
        path = self._itself(path)
        if self._file(path).current is None:
            raise self.missing(path)
        file = self._writable(path)
        file.current = file.after = None
        return path

    def move(self, path: str, to: str) -> None:
        path = self._itself(path)
        origin = self._file(path)
        state = origin.current
        is_respelling = to != path and self._workspace.spelling.same(path, to)
        to, file = (to, self._file(to)) if is_respelling else self._vacant(to)
        self.delete(path)
        self.put_state(to, state)
        file.moved_from = origin.moved_from or origin

    def track(self, path: str) -> FileState | None:
        """The state on disk of an already resolved path, which the commit will then insist on."""
        refuse_if_behind_link(self._workspace.root, path)
        return self._file(path).original

    def put_state(self, path: str, state: FileState | None) -> None:
        """Set a file's exact bytes and mode, whatever it holds now."""
        check_writable_name(path)
        file = self._file(path)
        file.current, file.after = state, _as_text(path, state)
        if state:
            self._made[self._workspace.spelling.key(path)] = path

    def changes(self) -> list[Change]:
        return [Change(path, it.original, it.current) for path, it in self._files.items() if it.original != it.current]

    def edits(self) -> list[FileEdit]:
        """The changes to text files."""
        changed = ((path, file) for path, file in self._files.items() if file.original != file.current)
        return [FileEdit(path, file.before, file.after) for path, file in changed if file.before or file.after]

    def _itself(self, path: str) -> str:
        """Resolved but for a final link, and spelt as the draft has it."""
        resolved = self._workspace.resolve(path, follow_link=False)
        return self._made.get(self._workspace.spelling.key(resolved), resolved)

    def _file(self, path: str) -> _File:
        self.stop_if_cancelled()
        if path not in self._files:
            state = self._workspace.state_of(path)
            source = _as_text(path, state)
            self._files[path] = _File(state, state, source, source)
        return self._files[path]

    def _writable(self, path: str) -> _File:
        check_writable_name(path)
        file = self._file(path)
        if file.original:
            self._workspace.check_writable(path, file.original)
        return file

    def _vacant(self, given: str) -> tuple[str, _File]:
        if slashed(given).endswith("/"):
            raise Forbidden(f"{given} names a folder, not a file")
        path = self._itself(given)
        check_writable_name(path)
        if not self._file(path).current:
            path = self._workspace.destination(path, given)
        if (file := self._file(path)).current:
            raise Unsafe(
                f"{path} exists, and is never overwritten by a create",
                Advice("Use replace_file to rewrite it.", "replace_file"),
                "Edit it, or in one apply delete and create it.",
            )
        if any(other.current and is_under(name, path) for name, other in self._files.items()):
            raise Forbidden(f"{path} is a folder, not a file")
        for folder in filter(None, parents(path)):
            on_disk = self._workspace.root / folder
            if (folder in self._files and self._files[folder].current) or (on_disk.exists() and not on_disk.is_dir()):
                raise Forbidden(f"{folder} is a file, so it cannot hold {path}")
        self._made[self._workspace.spelling.key(path)] = path
        return path, file

    def _put(self, file: _File, source: Source, mode: int) -> None:
        disk.check_size(source.path, len(source.data))
        _checked(source.path, source.text)
        file.current, file.after = FileState(source.data, mode), source


def _checked(path: str, text: str) -> str:
    if "\0" in text[:BINARY_WINDOW]:
        raise Unsafe(f"a NUL character would make {path} a binary file", "Write it as an escape.")
    return text


def _as_text(path: str, state: FileState | None) -> Source | None:
    try:
        return Source.from_bytes(path, state.data) if state and not state.is_link else None
    except Forbidden:
        return None
