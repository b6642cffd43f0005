"""What lives as long as a connection."""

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
from jade_mcp.platform.folders import is_too_wide
from jade_mcp.platform.paths import is_absolute, is_under, relative
from jade_mcp.platform.spelling import real_path
from jade_mcp.scopes.process import ProcessScope
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.workspace.authors import Author
from jade_mcp.workspace.git import Git
from jade_mcp.workspace.protection import Access

if TYPE_CHECKING:
    from jade_mcp.checks.jobs import Jobs
    from jade_mcp.judgments.judge import Consultation, Judge


class ConnectionScope:
    """One caller's jobs, what it has seen, and the worktrees that it has open."""

    def __init__(self, root: Path, process: ProcessScope, access: Access) -> None:
        self._access = access
        self._root = root
        self._process = process
        self._jobs: Jobs | None = None
        self._judge: Judge | None = None
        self._author = Author()
        # What the caller has seen outlives a worktree that was closed as idle.
        self._seen: defaultdict[Path, Seen] = defaultdict(Seen)
        self.main = self._open(root)
        self._others: dict[Path, Worktree] = {}
        self._users: Counter[Path] = Counter()
        self._last_used: dict[Path, float] = {}
        self._followed: set[Path] = set()
        self._lock = threading.Lock()

    @contextmanager
    def using(self, name: str) -> Iterator[Worktree]:
        """The worktree that a call's `root` names."""
        self._close_idle()
        root = self._find(name, self._root) if name else self._root
        self._reopen_if_replaced(root)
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

    def follow(self, folder: str, name: str, anywhere: bool) -> str:
        """What a call's `root` stands for while the host works in `folder`.

        Unless it may go `anywhere`, the connection follows only to another worktree of its repository.
        """
        home = real_path(folder.replace("\0", "?"))
        if not is_absolute(folder) or not home.is_dir() or home == self._root:
            return name
        if anywhere and not is_too_wide(home):
            root = self._find(name, home) if name else home
            self._followed.add(root)
            return str(root)
        roots = self._roots(self._root)
        tree = max((tree for tree in roots if is_under(home, tree)), key=lambda tree: len(tree.parts), default=None)
        return str(roots[tree] / name) if tree else name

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

    def consult(self, worktree: Worktree, cancelled: threading.Event) -> "Consultation":
        """The judge, for one call."""
        from jade_mcp.judgments.judge import Consultation, Judge

        with self._lock:
            self._judge = self._judge or Judge(self._root)
            return Consultation(self._judge, worktree.workspace, cancelled)

    def _open(self, root: Path) -> Worktree:
        return Worktree(root, self._process.children, self.jobs, self._seen[root], self._author, self._access)

    def _reopen_if_replaced(self, root: Path) -> None:
        """Its watcher, its language servers and its programs would all go on in the old folder."""
        with self._lock:
            old = self.main if root == self._root else self._others.get(root)
            if not old or not old.folder.is_replaced:
                return
            new = self._open(root)
            if old is self.main:
                self.main = new
            else:
                self._others[root] = new
        new.workspace.notify(f"{root} was replaced by another folder: earlier edits may be gone, and jobs were ended.")
        old.close()

    def _roots(self, home: Path) -> dict[Path, Path]:
        """A root that is a folder of its repository stands for the same folder in the other worktrees."""
        git = self.main.workspace.git if home == self._root else Git(home, self._process.children)
        return {tree: real_path(tree / git.prefix) for tree in git.worktrees()}

    def _find(self, name: str, home: Path) -> Path:
        wanted = real_path(home / name.replace("\0", "?"))
        if wanted == home or wanted in self._followed:
            return wanted
        roots = self._roots(home)
        for tree, root in roots.items():
            if wanted in (tree, root) and root.is_dir() and is_under(root, tree):
                return root
        others = ", ".join(relative(str(root), str(home)) for root in roots.values() if root != home)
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
            # Agents make and remove worktrees all day.
            for root in [root for root in self._seen if root not in (self._root, *self._others) and not root.is_dir()]:
                for table in (self._seen, self._users, self._last_used):
                    table.pop(root, None)
                self._followed.discard(root)
        for worktree in idle:
            worktree.close()
