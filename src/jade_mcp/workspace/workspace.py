"""One worktree: the way in to its files, its journal and its repository."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jade_mcp import limits
from jade_mcp.errors import BadConfig, Forbidden, JadeError, NotFound, Stale, Unavailable, Unsafe, first_few, nearest
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.files import may_access, new_file_mode, stamp_of
from jade_mcp.platform.paths import joined
from jade_mcp.platform.process import Children
from jade_mcp.platform.spelling import real_path, spelling_under
from jade_mcp.workspace import disk, state
from jade_mcp.workspace.authors import Author
from jade_mcp.workspace.commit import Committer
from jade_mcp.workspace.database import Database
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.files import FileSet
from jade_mcp.workspace.git import Git
from jade_mcp.workspace.journal import Journal, Point
from jade_mcp.workspace.listing import Listing, list_workspace
from jade_mcp.workspace.paths import confine
from jade_mcp.workspace.protection import A_KEY, Access, Protection
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.tracking import Tracker
from jade_mcp.workspace.undone import undone_by_others

if TYPE_CHECKING:
    from jade_mcp.workspace.config import ProjectConfig

_PROJECT_FILE = ".jade/project.json"
_WIDEN_THE_CHECKOUT = "Bring its folder in with `git sparse-checkout add`."


@dataclass(frozen=True)
class ToolchainFolders:
    """Where one toolchain keeps its programs, and what it writes into a project that is not source."""

    # The program folders of a project's environments, given a folder and those above it. These are searched first.
    environments: Callable[["Workspace", Sequence[Path]], list[Path]] | None = None
    # Program folders that any folder of a project may hold.
    in_project: Sequence[str] = ()
    # Environment variables that name a folder with a `bin` in it.
    home_variables: Sequence[str] = ()
    # Searched after PATH, since some hosts pass on little or none.
    usual: Sequence[str] = ()
    # Ignore patterns that apply where there is no repository.
    never_source: Sequence[str] = ()


class Workspace:
    """A worktree's files, journal and repository. Making one writes nothing: `state` and `cache` may not exist yet."""

    def __init__(
        self, root: Path, children: Children, toolchains: Sequence[ToolchainFolders], author: Author, access: Access
    ) -> None:
        self.root = real_path(root)
        self.spelling = spelling_under(self.root)
        self.state = state.state_folder(self.root)
        self.cache = state.cache_folder(self.root)
        self.toolchains = toolchains
        self.never_source = [pattern for toolchain in toolchains for pattern in toolchain.never_source]
        self.git = Git(self.root, children)
        self._notices: list[str] = []
        self.protection = Protection(self.root, access, self._notices.append)
        self.files = FileSet(
            self.root, self.listing, self._generated, [self.state, self.cache], self.protection.withheld
        )
        self._database = Database(self.state, self._notices.append)
        self.journal = Journal(self._database, author)
        self._committer = Committer(self.root, self.journal, self._notices.append)
        self.tracker = Tracker(self.root, self.journal, self.files, self._settled)
        self._heard_up_to = 0
        self._told: deque[tuple[int, str]] = deque(maxlen=limits.REMEMBERED_FILES)
        self._unseen: dict[str, str] = {}
        self._unseen_cursor = 0
        self._surveying = threading.Lock()
        self._committing = threading.Lock()
        self._closed = False

    @property
    def revision(self) -> int:
        return self.journal.revision

    def resolve(self, path: str, follow_link: bool = True) -> str:
        resolved = confine(self.root, path, follow_link)
        if (
            follow_link
            and self.protection.is_on
            and (itself := confine(self.root, path, follow_link=False)) != resolved
        ):
            self.protection.check_link(itself)
        return resolved

    def destination(self, path: str, to: str) -> str:
        """Where a move of the resolved `path` leads. That may be another spelling of its own name."""
        resolved = self.resolve(to, follow_link=False)
        name = Path(to).name
        is_respelling = resolved == path and self.spelling.same(name, os.path.basename(path))
        return joined(os.path.dirname(path), name) if is_respelling else resolved

    def read(self, path: str) -> Source:
        """The file as it is on disk now. From here on, an outside change to it moves the revision."""
        resolved = self.resolve(path)
        found = self.state_of(resolved)
        if found is None or found.is_link:
            raise self.missing(resolved)
        return Source.from_bytes(resolved, found.data)

    def peek(self, path: str) -> Source | None:
        """Like `read`, but it leaves no trace in the journal, and gives None for whatever `read` refuses."""
        with suppress(JadeError):
            resolved = self.resolve(path)
            self.protection.check_shown(resolved)
            if (found := disk.read_state(self.root, resolved)) and not found.is_link:
                return Source.from_bytes(resolved, found.data)
        return None

    def state_of(self, resolved: str) -> FileState | None:
        self.protection.check_shown(resolved)
        try:
            return self.tracker.read(resolved)
        except Unavailable:
            # A journal in trouble stops edits, not reads.
            return disk.read_state(self.root, resolved)

    def missing(self, path: str) -> NotFound:
        if path in self.git.outside_checkout():
            return NotFound(f"{path} is outside the sparse checkout", _WIDEN_THE_CHECKOUT)
        paths = self.files.paths() if self.files.last_cursor else []
        name = "/" + os.path.basename(path)
        near = [known for known in paths if f"/{known}".endswith(name)] or paths
        close = nearest(path, near, limit=3, cutoff=80 if near is paths else 0) if near else []
        return NotFound(f"there is no file {path}" + (f" (did you mean {' or '.join(close)}?)" if close else ""))

    def unseen(self) -> dict[str, str]:
        """The files and folders that belong to the project and that no search can read, each with the reason."""
        with self._surveying:
            self._unseen_cursor, changed = self.files.changes_since(self._unseen_cursor)
            for path in changed:
                self._unseen.pop(path, None)
                if (stamp := self.files.stamp(path)) and stamp.size > limits.FILE_BYTES:
                    self._unseen[path] = "too big"
                elif stamp and not may_access(f"{self.root}/{path}", os.R_OK):
                    self._unseen[path] = "unreadable"
            unseen = dict(self._unseen)
        if self.protection.is_on:
            # Like a binary file, a key holds nothing that a search is for.
            hidden = (path for path in self.files.beside()[1] if self.protection.hides(path) not in ("", A_KEY))
            unseen |= {path: "protected" for path in hidden if stamp_of(self.root / path)}
        unseen |= dict.fromkeys((f"{folder}/" for folder in self.files.closed_folders), "unreadable")
        return dict(
            sorted((unseen | dict.fromkeys(self.git.outside_checkout(), "outside the sparse checkout")).items())
        )

    def project(self) -> "ProjectConfig":
        from jade_mcp.workspace.config import parse_project

        return parse_project(self.config_bytes(_PROJECT_FILE))

    def config_bytes(self, path: str) -> bytes:
        try:
            if (resolved := self.resolve(path)) != path:
                self.protection.check_shown(resolved)
            found = disk.read_state(self.root, resolved)
        except JadeError as error:
            raise BadConfig(error.cause) from None
        return found.data if found else b""

    def catch_up(self) -> None:
        """Before each call: finish what a crash left, and take note of outside changes."""
        if not self.root.is_dir():
            raise Unavailable(f"the root {self.root} is gone")
        if self.protection.refresh():
            self.files.relist()
        try:
            if self._database.open():
                self._heard_up_to = 0
                self._told.clear()
                self.journal.prune()
            if self.journal.unfinished():
                with self._settled():
                    pass  # Its writer has finished by now, or its edit is rolled back.
            self.tracker.catch_up()
            self.tell_of_undone_edits(self._heard_up_to)
        except Unavailable as error:
            self._notices.append(f"{error.cause}.")

    @contextmanager
    def exclusive(self, deadline: Deadline | None = None) -> Iterator[None]:
        """While this is held, no commit by any server is under way or left half done. Re-entrant."""
        with self._database.exclusive(deadline):
            self._database.open()
            self._committer.recover()
            yield

    def _settled(self) -> AbstractContextManager[None]:
        return self.exclusive(self._database.brief_wait())

    def expect_revision(self, expected: int | None) -> None:
        current = self.revision
        if expected is None or expected == current:
            return
        if expected > current:
            raise Stale(f"expected r{expected}, but the workspace is only at r{current}; nothing was written")
        # A report or a lock file that a test run left behind does not outdate anyone's picture.
        paths = self.journal.changed_since(expected)
        if expected >= self.journal.oldest() and set(paths) <= self.journal.made_by_jobs():
            return
        changed = first_few(paths)
        raise Stale(
            f"stale: the workspace is at r{current}, not r{expected}. Changed since: {changed}",
            f"Nothing was written; check those, then send expectedRevision r{current}.",
        )

    def commit(
        self,
        changes: Sequence[Change],
        label: str,
        expected_revision: int | None = None,
        cancelled: threading.Event | None = None,
    ) -> int:
        """Write all of the changes or none; returns the new revision. Raises `Conflict` if a `before` is outdated."""
        for change in changes:
            self.protection.check_changed(change.path)
        return self._commit(changes, label, expected_revision, cancelled)

    def _commit(
        self,
        changes: Sequence[Change],
        label: str,
        expected_revision: int | None = None,
        cancelled: threading.Event | None = None,
    ) -> int:
        paths = [change.path for change in changes]
        created = {change.path for change in changes if not change.before}
        if shadowed := sorted(created and created & self.git.outside_checkout()):
            cause = f"{first_few(shadowed)} exists outside the sparse checkout; nothing was written"
            raise Unsafe(cause, _WIDEN_THE_CHECKOUT)
        heads = self.git.heads(self.git.holders(paths))
        with self.exclusive(Deadline(limits.LOCK_SECONDS, cancelled)), self._committing:
            if self._closed:
                raise Unavailable("Jade is shutting down; nothing was written")
            self.tracker.reconcile(paths)
            self.expect_revision(expected_revision)
            if began := self.journal.authors.running_since():
                stamps = ((change, stamp_of(self.root / change.path)) for change in changes)
                self.journal.make_room([it for it, stamp in stamps if stamp and stamp.changed >= began * 1e9], began)
            number = self._committer.commit(changes, label, heads)
            with suppress(Unavailable):
                self.journal.prune()
        self.files.mark_changed(paths)
        self.tracker.written(paths)
        return number

    def write(self, path: str, data: bytes, label: str) -> int:
        """Make or replace one of Jade's own files. To rewrite what was read, hold `exclusive` around both."""
        resolved = self.resolve(path)
        with self.exclusive():
            before = self.state_of(resolved)
            if before and before.data == data:
                return self.revision
            if before:
                self._check_permissions(resolved, before)
            after = FileState(data, before.mode if before else new_file_mode())
            commit = self._commit if resolved == path else self.commit
            return commit([Change(resolved, before, after)], label)

    def checkpoint(self, note: str) -> Point:
        head = self.git.head()
        with self.exclusive():
            self._database.require_writable()
            return self.journal.add_checkpoint(note, head, self._follow_dirty_files() if head else None)

    def _follow_dirty_files(self) -> list[str] | None:
        """With these in the journal and the rest in HEAD, the whole tree is known. None if they are too much."""
        with suppress(JadeError):
            dirty = [path for path in self.git.changed_paths() if not (self.root / path).is_dir()]
            size = sum(stamp.size for path in dirty if (stamp := stamp_of(self.root / path)))
            if len(dirty) <= limits.CHECKPOINT_FILES and size <= limits.FILE_BYTES:
                for path in dirty:
                    if self.resolve(path, follow_link=False) == path:
                        self.journal.remember(path, self.tracker.read(path))
                self.tracker.written(dirty)
                return dirty
        return None

    def check_writable(self, path: str, found: FileState) -> None:
        self.protection.check_changed(path)
        self._check_permissions(path, found)

    def _check_permissions(self, path: str, found: FileState) -> None:
        # The permission bits count even for root, to whom `access` always says yes.
        if not found.is_link and not (found.mode & 0o222 and may_access(self.root / path, os.W_OK)):
            raise Forbidden(f"{path} is read-only")

    def remove_empty_folders(self, folders: Iterable[str]) -> None:
        with self.exclusive():
            self._committer.remove_if_empty(list(folders))

    def notify(self, notice: str) -> None:
        self._notices.append(notice)

    def withdraw(self, notice: str) -> None:
        with suppress(ValueError):
            self._notices.remove(notice)

    def take_notices(self) -> list[str]:
        """What the caller should hear once, whatever it asked: a recovery, or a journal set aside."""
        taken = self._notices[:]
        del self._notices[: len(taken)]
        return list(dict.fromkeys(taken))

    def close(self) -> None:
        with self._committing:
            self._closed = True
        self.files.close()
        self._database.close()

    def listing(self, under: Sequence[str] = ()) -> Listing:
        """Asked afresh. `files` keeps the answer current."""
        return list_workspace(self.root, self.git, self.never_source, under)

    def tell_of_undone_edits(self, since: int) -> None:
        """Give notice, once, of each edit of this connection's that another has undone since a revision."""
        self._heard_up_to = self.revision
        undone = undone_by_others(self.journal, since) if since != self._heard_up_to else []
        told = set(self._told) if undone else set()
        paths: dict[tuple[int, bool], list[str]] = {}
        for revision, path, is_certain in undone:
            if (revision, path) not in told:
                self._told.append((revision, path))
                paths.setdefault((revision, is_certain), []).append(path)
        for (revision, is_certain), names in paths.items():
            what = "your edits" if is_certain else "what may be your command's changes"
            self.notify(f"Another agent undid {what} to {first_few(sorted(names))}; r{revision - 1} has them.")

    def _generated(self) -> Sequence[str]:
        with suppress(BadConfig):
            if os.path.exists(self.root / _PROJECT_FILE):
                return self.project().generated
        return ()
