"""Git, for reading only: its index, refs and config are never written."""

import os
import shutil
from functools import cached_property
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import NotFound, Unavailable
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.process import Children

# A repository's own config can name a program to run as a file monitor.
_SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "log.showSignature=false")
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_PAGER": "cat"}
# Its messages are read here, so they must be in English.
_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}
# Set inside git's hooks, these would point git, and every other child that uses it, at another repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
NOT_A_REPOSITORY = "not a git repository"


class Git:
    """A repository. Paths are relative to the root, which may be a folder deep inside its repository."""

    def __init__(self, root: Path, children: Children) -> None:
        for name in _REDIRECTIONS:
            os.environ.pop(name, None)
        self._root = root
        self._children = children
        self._opened: tuple[str, Path] | None = None

    @property
    def problem(self) -> str:
        """Why git cannot be used here; empty if it can."""
        if self._opened and self._opened[1].exists():
            return ""
        self._opened = None
        if not any((folder / ".git").exists() for folder in (self._root, *self._root.parents)):
            return NOT_A_REPOSITORY
        if self._program is None:
            return "git is not installed"
        status, output, error = self._execute("rev-parse", "--show-prefix", "--git-common-dir")
        if status == 0:
            prefix, common = os.fsdecode(output).split("\n")[:2]
            self._opened = prefix, self._root / common
            return ""
        if "dubious ownership" in error:
            trust = f"git config --global --add safe.directory '{self._root}'"
            return f"git refuses this repository because another user owns it (to trust it: {trust})"
        return f"git cannot open this repository: {_first_line(error)}"

    @property
    def prefix(self) -> str:
        """The root's path inside its repository, ending in a slash; empty at the top."""
        return self._opened[0] if not self.problem and self._opened else ""

    def run(self, *arguments: str, feed: bytes = b"", accept: tuple[int, ...] = (0,)) -> bytes:
        """Callers' text belongs after `--` or `--end-of-options`."""
        if problem := self.problem:
            raise Unavailable(problem)
        status, output, error = self._execute(*arguments, feed=feed)
        if status not in accept:
            raise Unavailable(f"git {arguments[0]} failed: {_first_line(error)}")
        return output

    def paths(self, *arguments: str, feed: bytes = b"", accept: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command given `-z`."""
        return os.fsdecode(self.run(*arguments, feed=feed, accept=accept)).split("\0")[:-1]

    def head(self) -> str:
        """HEAD's commit; empty with no commits or no git."""
        if self.problem:
            return ""
        return self._execute("rev-parse", "--verify", "--quiet", "HEAD")[1].decode().strip()

    def commit_of(self, revision: str) -> str:
        asked = f"{revision}^{{commit}}".replace("\0", "")
        found = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", asked, accept=(0, 1, 128))
        if len(found.strip()) not in (40, 64):
            raise NotFound(f"git knows no revision {revision}")
        return found.decode().strip()

    def show(self, revision: str, path: str) -> bytes | None:
        """The file as committed, or None if it was not there."""
        status, output, _ = self._execute("cat-file", "blob", "--end-of-options", f"{revision}:./{path}")
        return output if status == 0 else None

    def tracks(self, path: str) -> bool:
        """Whether the file, or any file in the folder, is tracked."""
        return bool(self.run("ls-files", "-z", "--", f":(literal,icase){path}"))

    def changed_paths(self, since: str = "") -> list[str]:
        """Files that differ from a commit, HEAD by default, untracked ones included."""
        base = self.commit_of(since) if since else self.head()
        base = base or self.run("hash-object", "-t", "tree", os.devnull).decode().strip()
        untracked = self.paths("ls-files", "-z", "--others", "--exclude-standard")
        # `git diff` would refresh the index on disk. With --numstat, files that were only touched drop out.
        rows = self.paths("diff-index", "-z", "--numstat", "--no-renames", "--relative", "--no-textconv", base, "--")
        return sorted({row.split("\t", 2)[2] for row in rows} | {path for path in untracked if not path.endswith("/")})

    def worktrees(self) -> list[Path]:
        if self.problem:
            return []
        rows = os.fsdecode(self.run("worktree", "list", "--porcelain")).split("\n")
        return [Path(os.path.realpath(row.removeprefix("worktree "))) for row in rows if row.startswith("worktree ")]

    def has_other_worktrees(self) -> bool:
        if self.problem or not self._opened:
            return False
        linked = self._opened[1] / "worktrees"
        return linked.is_dir() and any(linked.iterdir())

    @cached_property
    def _program(self) -> str | None:
        folders = [*os.get_exec_path(), "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"]
        outside = (folder for folder in folders if os.path.isabs(folder) and not is_under(Path(folder), self._root))
        return shutil.which("git", path=os.pathsep.join(outside))

    def _execute(self, *arguments: str, feed: bytes = b"") -> tuple[int, bytes, str]:
        if self._program is None:
            return 127, b"", "git is not installed"
        command, env = [self._program, *_SAFE_OPTIONS, *arguments], {**os.environ, **_ENVIRONMENT, **_ENGLISH}
        try:
            done = self._children.run(
                command, cwd=self._root, env=env, feed=feed, timeout=limits.GIT_SECONDS, tidy=True
            )
        except Unavailable as error:
            return 127, b"", error.cause
        if done.status is None:
            return 124, b"", f"no answer in {limits.GIT_SECONDS} s"
        return done.status, done.stdout, done.stderr.decode(errors="replace")


def _first_line(error: str) -> str:
    return error.strip().partition("\n")[0].removeprefix("fatal: ")
