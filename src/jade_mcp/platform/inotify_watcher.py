"""Linux's own watcher.

The kernel queues an inotify event before the write returns, and the queue is read during the call.
"""

import errno
import os
from collections.abc import Iterable
from pathlib import Path

from inotify_simple import INotify, flags

from jade_mcp.platform.files import identity_of
from jade_mcp.platform.watcher import Watcher

_CHANGES = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
_MASK = _CHANGES | flags.ONLYDIR | flags.DONT_FOLLOW


class InotifyWatcher(Watcher):
    """Watches each folder that it is asked about, and no other."""

    kind = "native"

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._identity = identity_of(root)
        self._folders: dict[int, str] = {}
        try:
            self._queue = INotify(nonblocking=True)
        except OSError:
            self.problem = "out of inotify instances (raise fs.inotify.max_user_instances)"

    def watch(self, folders: Iterable[str]) -> list[str]:
        added: list[str] = []
        for folder in folders:
            if self.problem:
                return []
            try:
                number = self._queue.add_watch(f"{self._root}/{folder}", _MASK)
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
        if self.problem:
            return None
        # A root that was moved away or deleted has taken its watches with it.
        known, self._identity = self._identity, identity_of(self._root)
        paths, lost = set(), known != self._identity
        while events := self._queue.read(timeout=0):
            for event in events:
                folder = self._folders.get(event.wd)
                if event.mask & flags.IGNORED:
                    lost |= self._folders.pop(event.wd, None) == ""
                elif event.mask & flags.Q_OVERFLOW:
                    lost = True
                elif folder is not None and event.name:
                    paths.add(os.path.join(folder, event.name))
        return None if lost else paths

    def close(self) -> None:
        if not self.problem:
            self.problem = "closed"
            self._queue.close()
