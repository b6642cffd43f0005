"""What lives as long as a connection."""

import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from jade_mcp import limits
from jade_mcp.editing.seen import Seen
from jade_mcp.errors import Forbidden
from jade_mcp.platform.paths import is_under
from jade_mcp.scopes.process import ProcessScope
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.workspace.journal import Author
from jade_mcp.workspace.protection import Access

if TYPE_CHECKING:
    from jade_mcp.checks.jobs import Jobs


class ConnectionScope:
    """One caller's jobs, what it has seen, and the worktrees that it has open."""

    def __init__(self, root: Path, process: ProcessScope, access: Access) -> None:
        self._access = access
        self._root = root
        self._process = process
        self._jobs: Jobs | None = None
        self._author = Author()
        # What the caller has seen outlives a worktree that was closed as idle.
        self._seen: defaultdict[Path, Seen] = defaultdict(Seen)
        self.main = self._open(root)
        self._others: dict[Path, Worktree] = {}
        self._users: Counter[Path] = Counter()
        self._last_used: dict[Path, float] = {}
        self._lock = threading.Lock()

    @contextmanager
    def using(self, name: str) -> Iterator[Worktree]:
        """The worktree that a call's `root` names."""
        self._close_idle()
        root = self._find(name) if name else self._root
        if root == self._root:
            yield self.main
            return
        with self._lock:
            if root not in self._others:
                self._others[root] = self._open(root)
            self._users[root] += 1
        try:
            yield self._others[root]
        finally:
            with self._lock:
                self._users[root] -= 1
                self._last_used[root] = time.monotonic()

    def close(self) -> None:
        for worktree in [*self._others.values(), self.main]:
            worktree.close()
        if self._jobs:
            self._jobs.close()

    def jobs(self) -> "Jobs":
        from jade_mcp.checks.jobs import Jobs

        with self._lock:
            self._jobs = self._jobs or Jobs()
            return self._jobs

    def _open(self, root: Path) -> Worktree:
        return Worktree(root, self._process.children, self.jobs, self._seen[root], self._author, self._access)

    def _find(self, name: str) -> Path:
        wanted = Path(os.path.realpath(self._root / name.replace("\0", "?")))
        if wanted == self._root:
            return wanted
        git = self.main.workspace.git
        # A root that is a folder of its repository stands for the same folder in the other worktrees.
        roots = {tree: Path(os.path.realpath(tree / git.prefix)) for tree in git.worktrees()}
        for tree, root in roots.items():
            if wanted in (tree, root) and root.is_dir() and is_under(root, tree):
                return root
        others = ", ".join(os.path.relpath(root, self._root) for root in roots.values() if root != self._root)
        raise Forbidden(
            f"root {name} is not a worktree of this repository",
            f"The others are: {others}." if others else "It has no others: leave root out.",
        )

    def _close_idle(self) -> None:
        if not self._others:
            return
        oldest = time.monotonic() - limits.IDLE_WORKTREE_SECONDS
        with self._lock:
            idle = [
                self._others.pop(root)
                for root, worktree in list(self._others.items())
                if not self._users[root] and self._last_used[root] <= oldest and not worktree.busy
            ]
        for worktree in idle:
            worktree.close()
