"""The workspace's files, and a feed of which ones changed."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import OverLimit
from jade_mcp.platform.files import Stamp, exists, is_link, may_access, stamp_of
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.spelling import spelling_under
from jade_mcp.platform.watcher import Watcher
from jade_mcp.platform.watching import open_watcher
from jade_mcp.workspace.listing import IGNORE_FILE, Listing, patterns

_RULE_FILES = (IGNORE_FILE, ".jade/project.json", ".jade", ".git")
_MOST_PATHS_TO_ASK_ABOUT = 200
# A sweep only backs up a working watcher, so it may take this share of the time at most.
_SWEEP_SHARE = 0.02
_STEADY_SECONDS = 1


class FileSet:
    """Regular files, tracked or not, less the ignored and the generated. Every question is answered as of now."""

    def __init__(
        self,
        root: Path,
        lister: Callable[[Sequence[str]], Listing],
        generated: Callable[[], Sequence[str]],
        hidden: Sequence[Path],
        withheld: Callable[[set[str]], set[str]],
    ) -> None:
        self._root = root
        self._lister = lister
        self._generated = generated
        self._withheld = withheld
        self._hidden = [f"/{folder.relative_to(root).as_posix()}/" for folder in hidden if is_under(folder, root)]
        self._watcher: Watcher | None = None
        self._stamps: dict[str, Stamp] = {}
        self._folders: set[str] = set()
        self._unsearched: set[str] = set()
        self._sorted: list[str] | None = None
        self._changed_at: dict[str, int] = {}  # oldest first
        self._next_sweep = 0.0
        self._in_step = False
        self._marked: list[str] = []
        self._lock = threading.RLock()
        self._call = threading.local()
        self.closed_folders: set[str] = set()  # those that cannot be read, as of the last refresh
        self.last_cursor = 0  # as of the last refresh; 0 until the first listing is done

    def paths(self) -> list[str]:
        """Sorted. The list is shared: do not change it."""
        with self._lock:
            self.refresh()
            if self._sorted is None:
                self._sorted = sorted(self._stamps)
            return self._sorted

    def stamp(self, path: str) -> Stamp | None:
        """As of the last refresh."""
        if not self.last_cursor:
            self.refresh()
        return self._stamps.get(path)

    def __contains__(self, path: str) -> bool:
        return self.stamp(path) is not None

    def beside(self) -> tuple[set[str], set[str]]:
        """What the workspace holds beside its files: its folders, and its links and generated files."""
        with self._lock:
            self.refresh()
            return self._folders, set(self._unsearched)

    @property
    def cursor(self) -> int:
        """Moves whenever a file is changed, added or removed, by anyone."""
        self.refresh()
        return self.last_cursor

    @property
    def watch_problem(self) -> str:
        return self._watcher.problem if self._watcher else ""

    @property
    def watcher_kind(self) -> str:
        return self._watcher.kind if self._watcher and not self._watcher.problem else "sweep"

    def changes_since(self, cursor: int) -> tuple[int, set[str]]:
        """The new cursor, and the paths changed, added or removed. Since 0, that is every file."""
        with self._lock:
            self.refresh()
            changed = set()
            for path in reversed(self._changed_at):
                if self._changed_at[path] <= cursor:
                    break
                changed.add(path)
            return self.last_cursor, changed

    @contextmanager
    def steady(self) -> Iterator[None]:
        """For one call: on this thread, look for outside changes once, and again only if the call goes on for long.

        What Jade itself writes still counts at once.
        """
        self._call.good_until = 0.0
        try:
            yield
        finally:
            self.expect_changes()

    def expect_changes(self) -> None:
        """End `steady` early, since the call may run a program that writes."""
        self._call.good_until = None

    def refresh(self, thorough: bool = False) -> None:
        """`thorough` also sweeps, now and then, for what a watcher misses: network mounts, mapped files, links."""
        with self._lock:
            good_until, now = getattr(self._call, "good_until", None), time.monotonic()
            sweep_is_due = thorough and now >= self._next_sweep
            is_steady = good_until and now < good_until and self._in_step and not sweep_is_due
            if is_steady and not self._marked:
                return
            if self._watcher is None:
                self._watcher = open_watcher(self._root)
            touched = self._watcher.drain() if self._in_step else None
            if is_steady and self._watcher.problem:
                touched = set()  # This call has had its sweep, and knows what it wrote.
            marked = {self._marked.pop() for _ in range(len(self._marked))}
            # If this fails, the events are spent, and only a sweep can make up for them.
            self._in_step = False
            if touched is None or sweep_is_due:
                self._sweep(self._watcher, marked | (touched or set()))
            elif touched or marked:
                self._absorb(self._watcher, touched | marked)
            self._in_step = True
            if good_until is not None:
                self._call.good_until = time.monotonic() + _STEADY_SECONDS

    def mark_changed(self, paths: Iterable[str]) -> None:
        """For files known to have changed, whatever their stamps and the watcher say."""
        if self._watcher:
            self._marked.extend(paths)

    def relist(self) -> None:
        """The rules of what belongs have changed, in a place that is not watched."""
        self.mark_changed([".git"])

    def close(self) -> None:
        if self._watcher and self._lock.acquire(timeout=0.2):
            self._watcher.close()
            self._lock.release()

    def _sweep(self, watcher: Watcher, touched: Iterable[str]) -> None:
        began = time.monotonic()
        listed = self._list(watcher, ())
        self._update({*self._stamps, *listed}, listed.__contains__, set(touched))
        self.last_cursor = max(self.last_cursor, 1)
        self._next_sweep = began + (time.monotonic() - began) / _SWEEP_SHARE

    def _absorb(self, watcher: Watcher, touched: set[str]) -> None:
        new = [path for path in touched if path not in self._stamps and exists(f"{self._root}/{path}")]
        rules_changed = any(path in _RULE_FILES or path.endswith("/" + IGNORE_FILE) for path in touched)
        many = len(new) > min(_MOST_PATHS_TO_ASK_ABOUT, limits.WORKSPACE_FILES - len(self._stamps))
        if rules_changed or many or not touched.isdisjoint(self._folders):
            self._sweep(watcher, touched)
            return
        # Where two spellings name one file, the old one still has a stamp after a move to the new.
        if spelling_under(self._root).all_on_disk(touched) != touched:
            self._sweep(watcher, touched)
            return
        listed = self._list(watcher, new) if new else set()
        self._update(touched | listed, lambda path: path in listed or path in self._stamps, touched)

    def _list(self, watcher: Watcher, under: Sequence[str]) -> set[str]:
        listing = self._lister(under)
        if len(listing.files) > limits.WORKSPACE_FILES:
            raise OverLimit(
                f"the workspace has more than {limits.WORKSPACE_FILES:,} files",
                "Ignore some in .gitignore, or start Jade with a narrower --root.",
            )
        # A file made between the listing and the watch raises no event, but it does move its folder's time.
        recently = time.time() - 2
        unwatched = (f"{self._root}/{folder}" for folder in watcher.watch(listing.folders))
        if (self.last_cursor or len(listing.files) < 1000) and any(_modified(it) > recently for it in unwatched):
            listing = self._lister(under)
            watcher.watch(listing.folders)
        self._folders = self._folders | listing.folders if under else listing.folders
        closed = {it for it in listing.folders if not may_access(f"{self._root}/{it}", os.R_OK | os.X_OK)}
        closed = {folder for folder in closed if os.path.isdir(f"{self._root}/{folder}")}
        self.closed_folders = self.closed_folders | closed if under else closed
        # A tracked folder that has become a link would lead out of the root.
        links = [folder for folder in listing.folders if folder and is_link(f"{self._root}/{folder}")]
        behind = {path for path in listing.files if is_under(path, *links)}.difference(links) if links else set()
        files = listing.files - behind
        files = files - _matching(self._hidden, files)
        generated = _matching(self._generated(), files) | self._withheld(files)
        self._unsearched = self._unsearched | generated if under else generated
        return files - generated

    def _update(self, paths: set[str], belongs: Callable[[str], bool], touched: set[str]) -> None:
        cursor, root = self.last_cursor + 1, str(self._root)
        changed = False
        for path in paths:
            old, new = self._stamps.get(path), stamp_of(f"{root}/{path}") if belongs(path) else None
            if not new and belongs(path) and os.path.islink(f"{root}/{path}"):
                self._unsearched.add(path)
            # Two writes within one tick of the file system's clock leave the same stamp.
            if old == new and not (new and path in touched):
                continue
            if new:
                self._stamps[path] = new
            else:
                del self._stamps[path]
            if not (old and new):
                self._sorted = None
            self._changed_at.pop(path, None)
            self._changed_at[path] = cursor
            changed = True
        if changed:
            self.last_cursor = cursor


def _modified(folder: str) -> float:
    try:
        return os.lstat(folder).st_mtime
    except OSError:
        return 0


def _matching(lines: Sequence[str], paths: set[str]) -> set[str]:
    return set(patterns(lines).match_files(paths)) if lines else set()
