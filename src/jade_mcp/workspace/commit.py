"""The one write path: lock, check preconditions, journal, write, move the revision. And its way back."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from jade_mcp.errors import JadeError, Stale, Unavailable, Unsafe, first_few
from jade_mcp.platform.files import Stamp, exists, identity_of, remove, stamp_of, sync_folder
from jade_mcp.platform.paths import for_system, parents, relative
from jade_mcp.workspace import disk
from jade_mcp.workspace.diffs import common_start
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.journal import Heads, Journal, version_of
from jade_mcp.workspace.paths import check_writable_name, confine
from jade_mcp.workspace.respelling import refuse_clashes, respell_folders, respelt_paths, unpark_folders


class Conflict(Stale):
    """A file changed between the planning of an edit and its commit."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} changed while the edit was being made; nothing was written", "Send it again.")


class Committer:
    """Writes and rolls back edits. Its caller holds the journal's exclusive lock."""

    def __init__(self, root: Path, journal: Journal, notify: Callable[[str], None]) -> None:
        self._root = root
        self._journal = journal
        self._notify = notify

    def commit(self, changes: Sequence[Change], label: str, heads: Heads) -> int:
        """Write all of the changes or none, as one new revision."""
        self._journal.database.require_writable()
        respelt = respelt_paths(self._root, changes)
        # An old spelling must be gone before the new one is written.
        changes = sorted(changes, key=lambda change: bool(change.after or change.path not in respelt))
        stamps = [self._check(change) for change in changes]
        _refuse_twin_links(changes, stamps, self._root)
        refuse_clashes(self._root, changes, respelt)
        wanted = {folder for change in changes if change.after for folder in parents(change.path)}
        folders = sorted(folder for folder in wanted if not exists(self._root / folder))
        number = self._journal.begin(changes, label, heads, folders)
        touched: list[Change] = []
        try:
            for folder in folders:
                os.makedirs(for_system(self._root / folder), exist_ok=True)
            # Staging everything first makes a full disk fail before any file has changed.
            staged = [self._stage(number, it.path, it.after, is_new=not it.before) for it in changes]
            for change, stamp, temporary in zip(changes, stamps, staged, strict=True):
                file = self._root / change.path
                moved_on = stamp_of(file) != stamp
                # It may hold its new bytes already, through another name of the same file.
                if moved_on and disk.read_state(self._root, change.path) not in (change.before, change.after):
                    raise Conflict(change.path)
                touched.append(change)
                with _blaming(file):
                    if change.after and change.path in respelt:
                        respell_folders(self._root, change.path)
                    disk.publish(file, change.after, temporary)
            for folder in {os.path.dirname(path) for path in (*folders, *(change.path for change in changes))}:
                sync_folder(self._root / folder)
            self._journal.finish(number)
        except (OSError, JadeError) as error:
            self._roll_back_or_explain(number, touched, error)
            if isinstance(error, Conflict):
                raise
            raise Unavailable(f"{self._describe(error)}; the edit was rolled back and no file changed") from error
        return number

    def recover(self) -> None:
        """Roll back the commit of a server that died, if there is one."""
        number = self._journal.unfinished()
        if number is None:
            return
        load = self._journal.load
        changes = [Change(it.path, load(it.before), load(it.after)) for it in self._journal.entries(number - 1, True)]
        try:
            self._roll_back(number, changes)
        except OSError as error:
            raise Unavailable(
                f"an interrupted edit cannot be rolled back yet, so some files may hold it: {self._describe(error)}",
                "Mend that; the next call tries again.",
            ) from error
        names = first_few([change.path for change in changes], 5)
        self._notify(f"An interrupted edit of {names} was rolled back.")
        self._journal.log("recovery", f"rolled back an interrupted edit of {names}")

    def remove_if_empty(self, folders: Sequence[str]) -> None:
        for folder in sorted(folders, reverse=True):
            with suppress(OSError, JadeError):
                if confine(self._root, folder) == folder:
                    os.rmdir(for_system(self._root / folder))

    def _check(self, change: Change) -> Stamp | None:
        check_writable_name(change.path)
        if change.after:
            disk.check_size(change.path, len(change.after.data))
        stamp = stamp_of(self._root / change.path)
        if disk.read_confined(self._root, change.path) != change.before:
            raise Conflict(change.path)
        return stamp

    def _stage(self, number: int, path: str, state: FileState | None, is_new: bool) -> Path | None:
        temporary = self._temporary(number, path)
        with _blaming(self._root / path):
            return temporary if disk.stage(self._root / path, state, temporary, is_new) else None

    def _temporary(self, number: int, path: str) -> Path:
        """A name that recovery can work out from the journal alone."""
        return (self._root / path).with_name(f".jade-{number}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}.tmp")

    def _roll_back_or_explain(self, number: int, touched: Sequence[Change], cause: Exception) -> None:
        try:
            self._roll_back(number, touched)
        except (OSError, JadeError) as error:
            raise Unavailable(
                f"{self._describe(cause)}, and the rollback is unfinished too ({self._describe(error)})",
                "The old versions are in the journal; the next call tries again.",
            ) from error

    def _roll_back(self, number: int, changes: Sequence[Change]) -> None:
        respelt = respelt_paths(self._root, changes)
        for path in respelt:
            unpark_folders(self._root, path)
        for entry in self._journal.entries(number - 1, pending=True):
            if exists(temporary := self._temporary(number, entry.path)):
                remove(temporary)
        strange: list[tuple[Change, FileState | None]] = []
        for change in sorted(changes, key=lambda change: bool(change.before or change.path not in respelt)):
            try:
                found = disk.read_confined(self._root, change.path)
            except JadeError as error:
                self._notify(f"Left as found after an interrupted edit: {error.cause}.")
                found, change = None, Change(change.path, change.before, change.before)
            if found == change.before:
                continue
            # The place of a removed file may have been taken under another spelling.
            if found == change.after and (found or not exists(self._root / change.path)):
                if change.before and change.path in respelt:
                    respell_folders(self._root, change.path)
                staged = self._stage(number, change.path, change.before, is_new=not found)
                disk.publish(self._root / change.path, change.before, staged)
            else:
                strange.append((change, found))
        self.remove_if_empty(self._journal.folders_made(number - 1))
        if strange:
            self._keep_both(number, strange)
        else:
            self._journal.discard(number)

    def _keep_both(self, number: int, strange: Sequence[tuple[Change, FileState | None]]) -> None:
        """Journal bytes that are neither the old version nor the new. Only a torn write is then put back."""
        found = [(change.path, version_of(change.before), state) for change, state in strange]
        torn = [Change(change.path, state, change.before) for change, state in strange if _is_torn(change, state)]
        self._journal.record("recovery", found, replacing=number)
        if torn:
            self.commit(torn, "recovery", {})
        for change, state in strange:
            self._notify(
                f"{change.path} was half written: it is restored, and the bytes found are kept as r{number}."
                if _is_torn(change, state)
                else f"{change.path} was changed after an interrupted edit: it is left as found (r{number}), "
                f"and its earlier version is kept as r{number - 1}."
            )

    def _describe(self, error: Exception) -> str:
        if not isinstance(error, OSError):
            return str(error)
        name = relative(str(error.filename), str(self._root)) if isinstance(error.filename, str | Path) else "the edit"
        return f"cannot write {name}: {error.strerror}"


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    """An error names the file that was meant, not its temporary."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from error


def _is_torn(change: Change, found: FileState | None) -> bool:
    """Whether `found` is one version written part of the way over the other, as only a write in place leaves."""
    if not (found and change.before and change.after):
        return False
    old, new = change.before.data, change.after.data
    for written, under in ((new, old), (old, new)):
        done = common_start(found.data, written)
        if found.data[done:] == under[done:] and len(found.data) >= len(under):
            return True
    return False


def _refuse_twin_links(changes: Sequence[Change], stamps: Sequence[Stamp | None], root: Path) -> None:
    first_seen: dict[tuple[int, int], Change] = {}
    for change, stamp in zip(changes, stamps, strict=True):
        if stamp and change.before and change.after and (identity := identity_of(root / change.path)):
            twin = first_seen.setdefault(identity, change)
            if twin.after != change.after:
                raise Unsafe(f"{twin.path} and {change.path} are two names of one file", "Edit it under one of them.")
