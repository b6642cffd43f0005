"""Journals what a command writes, so that it can be undone like an edit."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.platform.files import Stamp, change_time, may_access
from jade_mcp.platform.paths import for_system, is_under, upwards
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.journal import Heads, Origin, Version
from jade_mcp.workspace.listing import IGNORE_FILE, ignored_by
from jade_mcp.workspace.snapshots import Snapshots, WorkspaceCopy
from jade_mcp.workspace.workspace import Workspace

_SECOND_NS = 1_000_000_000
# A file system's clock lags the real one by a tick, and some count only whole seconds.
_TICK_NS = 20_000_000


@dataclass
class Written:
    """What a command wrote, in the revisions from `first` to `last`; both are 0 if it wrote nothing.

    `uncovered` are changed files that cannot be restored, and `litter` folders of caches or installed packages.
    `disturbed` are the files that were there at the start and changed, even by an edit. `problem` says why nothing
    could be recorded. With `shared`, another connection's command ran meanwhile, and may have done some of it.
    """

    first: int = 0
    last: int = 0
    versions: dict[str, tuple[Version | None, Version | None]] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    uncovered: list[str] = field(default_factory=list)
    litter: list[str] = field(default_factory=list)
    disturbed: list[str] = field(default_factory=list)
    head_moved: bool = False
    shared: bool = False
    problem: str = ""


@dataclass(frozen=True)
class _Start:
    snapshot: WorkspaceCopy
    revision: int
    time_ns: int
    heads: Heads
    command: int


class Recorder:
    """Compares the workspace before and after a command. All that is written meanwhile, but edits, counts as its."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._snapshots = Snapshots(
            workspace.root, workspace.files, workspace.git, workspace.cache, workspace.never_source
        )

    @contextmanager
    def recording(self, origin: Origin, label: str) -> Iterator[Written]:
        """The result is filled in as the block ends. The block runs even if there can be no record."""
        workspace, written, start = self._workspace, Written(), None
        with ExitStack() as announced:
            with _noting_problems(written):
                workspace.journal.database.require_writable()
                workspace.catch_up()
                command = announced.enter_context(workspace.journal.authors.running()) if origin == "run" else 0
                revision, snapshot = workspace.revision, self._snapshots.take()
                workspace.catch_up()
                # The snapshot must be of exactly this revision, or it would pass an edit off as the command's.
                if workspace.revision != revision or workspace.journal.unfinished():
                    with workspace.exclusive():
                        snapshot = self._snapshots.take()
                        workspace.catch_up()
                        revision = workspace.revision
                start = _Start(snapshot, revision, time.time_ns(), workspace.git.heads(snapshot.repositories), command)
            try:
                yield written
            finally:
                if start:
                    with _noting_problems(written):
                        self._conclude(start, origin, label, written)

    def changes(self, written: Written) -> list[Change]:
        """All but those of hidden files."""
        load, hides = self._workspace.journal.load, self._workspace.protection.hides
        return [Change(path, *map(load, versions)) for path, versions in written.versions.items() if not hides(path)]

    def _conclude(self, start: _Start, origin: Origin, label: str, written: Written) -> None:
        workspace, journal, snapshot = self._workspace, self._workspace.journal, start.snapshot
        earlier = self._earlier(start, self._snapshots.changed_since(snapshot)[1], written)
        made = workspace.files.beside()[0] - snapshot.folders
        # An edit's folders are its own, and one that only ceased to be ignored is not new.
        made -= set(journal.folders_made(start.revision)) if made else set()
        written.folders = sorted(it for it in made if not is_under(it, *written.litter) and self._is_new(it, start))
        is_quiet = not (earlier or written.folders or written.uncovered or workspace.tracker.unlisted_changes())
        if is_quiet and workspace.revision == start.revision:
            return
        with workspace.exclusive():
            too_late = journal.backdate(earlier, start.revision, start.time_ns / _SECOND_NS)
            paths = {*earlier, *workspace.tracker.unlisted_changes()}.difference(written.uncovered)
            found = workspace.tracker.differences(paths)
            written.uncovered += too_late
            revisions = journal.claim(start.revision, origin, start.heads)
            if found or written.folders or written.uncovered:
                revisions.add(journal.record(origin, found, 0, label, start.heads, written.folders, written.uncovered))
            journal.authors.share(revisions, start.time_ns / _SECOND_NS)
        workspace.tracker.written(paths)
        revisions |= journal.authors.shared_with(start.command)
        written.shared = not revisions.isdisjoint(journal.authors.others())
        # A file that an edit has added was not there to be disturbed, but a new test counts as much as a changed one.
        edited = {it.path for it in journal.entries(start.revision) if it.origin in ("edit", "run")}
        written.disturbed = sorted(edited.union(written.disturbed))
        # Only now is it known whose changes they were that others have undone meanwhile.
        workspace.tell_of_undone_edits(start.revision)
        if not revisions:
            return
        written.first, written.last = min(revisions), max(revisions)
        for entry in journal.entries(start.revision):
            if entry.revision in revisions:
                written.versions[entry.path] = written.versions.get(entry.path, (entry.before,))[0], entry.after
        written.versions = {path: pair for path, pair in sorted(written.versions.items()) if pair[0] != pair[1]}
        written.head_moved = workspace.git.heads(snapshot.repositories) != start.heads

    def _earlier(self, start: _Start, touched: set[str], written: Written) -> dict[str, FileState | None]:
        """What each changed file was, as far as both of its versions can be kept. The rest is named in `written`."""
        copies = start.snapshot.copies
        litter = self._snapshots.litter(touched)
        written.litter = sorted(set(litter.values()))
        stamps = {path: self._snapshots.stamp(path) for path in touched if path not in litter}
        existed = sorted(path for path in stamps if path in copies)
        appeared = {path: stamp for path, stamp in stamps.items() if stamp and path not in copies}
        created = sorted(self._created(start, appeared, existed))
        room = limits.COMMAND_BYTES
        chosen: list[str] = []
        doubtful = self._ignored_until_now(start, created, touched)
        for path in [*existed, *(path for path in created if path not in doubtful)]:
            now = stamps[path]
            size = (copies[path].size if path in copies else 0) + (now.size if now else 0)
            if size <= room and len(chosen) < limits.COMMAND_FILES and _is_readable(self._workspace, path, now):
                chosen.append(path)
                room -= size
        earlier: dict[str, FileState | None] = {path: None for path in chosen if path not in copies}
        earlier |= self._snapshots.load(start.snapshot, (path for path in chosen if path in copies))
        changed = [path for path in existed if stamps[path] != copies[path].stamp]
        written.uncovered = [path for path in (*changed, *created) if path not in earlier]
        written.disturbed = sorted(set(changed) - self._workspace.journal.made_by_jobs()) if changed else []
        return earlier

    def _created(self, start: _Start, appeared: Mapping[str, Stamp], existed: Sequence[str]) -> Iterator[str]:
        """Some files are new only to the listing, since a rule no longer ignores them."""
        rules_changed = any(os.path.basename(path) == IGNORE_FILE for path in existed)
        moved = {start.snapshot.copies[path].stamp.inode for path in existed}
        for path, stamp in appeared.items():
            came_with_its_folder = not rules_changed and self._is_new(os.path.dirname(path), start)
            if _is_recent(stamp.changed, start) or stamp.inode in moved or came_with_its_folder:
                yield path

    def _ignored_until_now(self, start: _Start, created: Sequence[str], touched: set[str]) -> set[str]:
        """Such a file may be an old one that was only written to, so that a revert must not delete it."""
        if not created or not any(os.path.basename(path) == IGNORE_FILE for path in touched):
            return set()
        rules = (path for path in start.snapshot.copies if os.path.basename(path) == IGNORE_FILE)
        return ignored_by({path: it.data for path, it in self._snapshots.load(start.snapshot, rules).items()}, created)

    def _is_new(self, folder: str, start: _Start) -> bool:
        """Whether the folder was made or moved here, which for those inside a moved one shows only further up."""
        for above in set(upwards(folder)) - start.snapshot.folders:
            with suppress(OSError):
                if _is_recent(change_time(os.lstat(for_system(self._workspace.root / above))), start):
                    return True
        return False


def _is_recent(time_ns: int, start: _Start) -> bool:
    return time_ns >= start.time_ns - (_TICK_NS if time_ns % _SECOND_NS else 2 * _SECOND_NS)


def _is_readable(workspace: Workspace, path: str, stamp: Stamp | None) -> bool:
    file = workspace.root / path
    return not stamp or (stamp.size <= limits.FILE_BYTES and (may_access(file, os.R_OK) or file.is_symlink()))


@contextmanager
def _noting_problems(written: Written) -> Iterator[None]:
    try:
        yield
    except (JadeError, OSError) as error:
        written.problem = str(error)
