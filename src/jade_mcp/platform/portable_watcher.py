"""A watcher for any system, on watchfiles.

Its events arrive on another thread, a little late. So a drain changes a marker file and waits for that event, by
which time the earlier ones have come. The marker is in a temporary folder, so the repository is never written.
"""

import itertools
import os
import posixpath
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from watchfiles import Change

# `watchfiles.watch` starts watching only once it is iterated, and cannot wait for less than a millisecond.
from watchfiles._rust_notify import RustNotify

from jade_mcp.platform.files import identity_of
from jade_mcp.platform.paths import is_under, joined, relative
from jade_mcp.platform.spelling import without_links
from jade_mcp.platform.watcher import Watcher

_MARKER_SECONDS = 2
_MOST_FAILURES_IN_A_ROW = 3
# A system drops events when its buffer is full, and watchfiles does not say so. Windows' holds about this many.
_BURST = 100
# There a folder and a link to it share one watch, which watchfiles ends when the link goes.
_FOLLOWS_LINKS = sys.platform == "linux"

_Events = set[tuple[int, str]]


class PortableWatcher(Watcher):
    """Watches the whole tree from the start, and reports what happens in the folders that it is asked about."""

    kind = "portable"

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = str(root)
        self._folders = {""}
        self._numbers = itertools.count()
        self._failures = 0
        self._start()

    def watch(self, folders: Iterable[str]) -> list[str]:
        self._folders.update(folders)
        return []

    def drain(self) -> set[str] | None:
        if self.problem:
            return None
        if self._identity != identity_of(self._root):
            self._restart()
            return None
        try:
            events = self._events_until_now()
        except (OSError, RuntimeError) as error:
            self._failures += 1
            if self._failures < _MOST_FAILURES_IN_A_ROW:
                self._restart()
            else:
                self.close()
                self.problem = f"the watcher keeps failing ({error})"
            return None
        self._failures = 0
        files = {file for change, file in events if is_under(file, self._root) and not _is_noise(change, file)}
        gone = {file for change, file in events if change == Change.deleted}
        is_burst = len(files) >= _BURST
        # A root that was deleted and made again can have the same identity.
        if self._root in gone or (_FOLLOWS_LINKS and (is_burst or self._may_have_lost_a_link(events, gone))):
            self._restart()
            return None
        if is_burst:
            return None
        return set(filter(None, map(self._watched_path, files)))

    def close(self) -> None:
        if not self.problem:
            self.problem = "closed"
            self._source.close()
            self._markers.cleanup()

    def _start(self) -> None:
        self._identity = identity_of(self._root)
        self._marker = ""
        try:
            self._markers = tempfile.TemporaryDirectory(prefix="jade-watch-", ignore_cleanup_errors=True)
            self._marker_folder = os.path.realpath(self._markers.name)
            self._source = RustNotify(
                [self._root, self._marker_folder],
                debug=False,
                force_polling=False,
                poll_delay_ms=0,
                recursive=True,
                # It would ignore every other failure to watch as well.
                ignore_permission_denied=False,
            )
            self._links = _folder_links(self._root) if _FOLLOWS_LINKS else set()
            self.problem = ""
        except (OSError, RuntimeError, UnicodeError) as error:
            self.problem = f"the tree cannot be watched ({error})"

    def _restart(self) -> None:
        self.close()
        self._start()

    def _may_have_lost_a_link(self, events: _Events, gone: set[str]) -> bool:
        # A folder that came and went between two drains may have held one.
        if any(os.path.dirname(file) in gone for file in gone):
            return True
        self._links.update(*(_folder_links(file) for change, file in events if change == Change.added))
        places = [_place_of(file) for file in gone] if self._links else []
        return any(is_under(link, *places) for link in self._links)

    def _events_until_now(self) -> _Events:
        # Windows reads each watched tree in turn, so the marker can overtake all but the first of several changes.
        events = self._events_before_marker()
        return events | self._events_before_marker() if events else events

    def _events_before_marker(self) -> _Events:
        """A marker is made one time, and removed the next."""
        if self._marker:
            awaited, self._marker = (Change.deleted, self._marker), ""
            os.unlink(awaited[1])
        else:
            self._marker = os.path.join(self._marker_folder, str(next(self._numbers)))
            awaited = Change.added, self._marker
            os.close(os.open(self._marker, os.O_CREAT | os.O_WRONLY))
        patience, events = _Patience(), _Events()
        while awaited not in events:
            # Its own timeout would discard an event that came at the last moment.
            batch = self._source.watch(debounce_ms=0, step_ms=0, timeout_ms=0, stop_event=patience)
            if isinstance(batch, str):
                raise TimeoutError(f"no event in {_MARKER_SECONDS} s")
            events |= batch
        return {event for event in events if not event[1].startswith(self._marker_folder)}

    def _watched_path(self, file: str) -> str:
        """Empty outside the watched folders. An event can name a folder by a link that leads to it."""
        folder, name = posixpath.split(relative(file, self._root))
        if folder not in self._folders:
            real = without_links(os.path.dirname(file))
            if not is_under(real, self._root):
                return ""
            folder = joined("", relative(real, self._root))
        return posixpath.join(folder, name) if folder in self._folders and name != "." else ""


class _Patience:
    """Asked between two looks for events whether to give up. It sleeps first, longer as the wait goes on."""

    def __init__(self) -> None:
        self._began = time.monotonic()

    def is_set(self) -> bool:
        waited = time.monotonic() - self._began
        time.sleep(waited / 16)
        return waited > _MARKER_SECONDS


def _folder_links(top: str) -> set[str]:
    paths = (os.path.join(folder, name) for folder, names, _ in os.walk(top) for name in names)
    return {_place_of(path) for path in paths if os.path.islink(path)}


def _place_of(file: str) -> str:
    return os.path.join(without_links(os.path.dirname(file)), os.path.basename(file))


def _is_noise(change: int, file: str) -> bool:
    """Windows reports a folder as modified whenever a file in it is."""
    return sys.platform == "win32" and change == Change.modified and os.path.isdir(file)
