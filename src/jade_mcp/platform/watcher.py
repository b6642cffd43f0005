"""Tells which paths may have changed, so that a call need not look at them all.

The kernel queues an inotify event before the write returns, and the queue is read during the call. A watcher
on a thread of its own would race with the call that follows an outside change.
"""

import errno
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from jade_mcp.platform.files import identity_of


class Watcher:
    """The changes in a root's folders. `problem` says why it cannot be relied on; every refresh is then a sweep."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._identity = identity_of(root)
        self._folders: dict[int, str] = {}
        self.problem = "" if sys.platform == "linux" else "this system has no inotify"
        if not self.problem:
            import inotify_simple

            self._flags = flags = inotify_simple.flags
            changes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
            self._mask = changes | flags.ONLYDIR | flags.DONT_FOLLOW
            try:
                self._queue = inotify_simple.INotify(nonblocking=True)
            except OSError:
                self.problem = "out of inotify instances (raise fs.inotify.max_user_instances)"

    def watch(self, folders: Iterable[str]) -> list[str]:
        """Returns the folders that were not watched before."""
        added: list[str] = []
        for folder in folders:
            if self.problem:
                return []
            try:
                number = self._queue.add_watch(f"{self._root}/{folder}", self._mask)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.ENOMEM):
                    self.close()
                    self.problem = "out of inotify watches (raise fs.inotify.max_user_watches)"
                continue
            if self._folders.get(number) != folder:
                self._folders[number] = folder
                added.append(folder)
        return added

    def drain(self) -> set[str] | None:
        """The paths with events since the last drain, or None if any path may have changed."""
        if self.problem:
            return None
        # A root that was moved away or deleted has taken its watches with it.
        known, self._identity = self._identity, identity_of(self._root)
        paths, lost = set(), known != self._identity
        while events := self._queue.read(timeout=0):
            for event in events:
                folder = self._folders.get(event.wd)
                if event.mask & self._flags.IGNORED:
                    lost |= self._folders.pop(event.wd, None) == ""
                elif event.mask & self._flags.Q_OVERFLOW:
                    lost = True
                elif folder is not None and event.name:
                    paths.add(os.path.join(folder, event.name))
        return None if lost else paths

    def close(self) -> None:
        if not self.problem:
            self.problem = "closed"
            self._queue.close()
