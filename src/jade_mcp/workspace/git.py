"""Git, for reading only: its index, refs and config are never written."""

import os
import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import NotFound, Unavailable
from jade_mcp.platform.folders import is_worktree
from jade_mcp.platform.paths import is_under, parents
from jade_mcp.platform.process import Children
from jade_mcp.platform.programs import usual_folders, which
from jade_mcp.platform.shell import quote_for_typing
from jade_mcp.platform.spelling import real_path

# A repository's own config can name a program to run as a file monitor.
_SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "log.showSignature=false")
# Only Git for Windows needs this, and the others ignore it.
_LONG_PATHS = ("-c", "core.longpaths=true")
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_PAGER": "cat"}
# Its messages are read here, so they must be in English.
_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}
# Set inside git's hooks, these would point git, and every other child that uses it, at another repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
NOT_A_REPOSITORY = "not a git repository"

# The files in git's own folder that mark an operation as under way.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "git am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "git revert",
    "BISECT_LOG": "bisect",
}


class _Opened(NamedTuple):
    prefix: str
    common: Path
    own: Path


class Repository(NamedTuple):
    """The root's repository or one inside it, with the commit to compare it with. `prefix` leads to it."""

    prefix: str
    git: "Git"
    base: str


class Git:
    """A repository. Paths are relative to the root, which may be a folder deep inside its repository."""

    def __init__(self, root: Path, children: Children, outermost: Path | None = None) -> None:
        for name in _REDIRECTIONS:
            os.environ.pop(name, None)
        self._root = root
        self._outermost = outermost or root
        self._children = children
        self._opened: _Opened | None = None

    @property
    def problem(self) -> str:
        """Why git cannot be used here; empty if it can."""
        if self._opened and self._opened.common.exists():
            return ""
        self._opened = None
        top = next((folder for folder in (self._root, *self._root.parents) if (folder / ".git").exists()), None)
        if top is None:
            return NOT_A_REPOSITORY
        if self._program is None:
            return "git is not installed"
        status, output, error = self._execute("rev-parse", "--show-prefix", "--git-common-dir", "--git-dir")
        if status == 0:
            prefix, common, own = os.fsdecode(output).split("\n")[:3]
            self._opened = _Opened(prefix, self._root / common, self._root / own)
            return ""
        if "dubious ownership" in error:
            trust = f"git config --global --add safe.directory {quote_for_typing([top.as_posix()])}"
            return f"git refuses this repository because another user owns it (to trust it: {trust})"
        return f"git cannot open this repository: {_first_line(error)}"

    @property
    def prefix(self) -> str:
        """The root's path inside its repository, ending in a slash; empty at the top."""
        return self._opened.prefix if not self.problem and self._opened else ""

    def run(
        self, *arguments: str, feed: bytes = b"", accept: tuple[int, ...] = (0,), env: Mapping[str, str] | None = None
    ) -> bytes:
        """Callers' text belongs after `--` or `--end-of-options`."""
        if problem := self.problem:
            raise Unavailable(problem)
        status, output, error = self._execute(*arguments, feed=feed, env=env)
        if status not in accept:
            raise Unavailable(f"git {arguments[0]} failed: {_first_line(error)}")
        return output

    def paths(self, *arguments: str, feed: bytes = b"", accept: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command given `-z`."""
        return os.fsdecode(self.run(*arguments, feed=feed, accept=accept)).split("\0")[:-1]

    def inside(self, folder: str) -> "Git":
        """The submodule or nested repository at `folder`."""
        return Git(self._root / folder, self._children, self._outermost) if folder else self

    def holders(self, paths: Iterable[str]) -> list[str]:
        """The folders above these paths that are repositories of their own, innermost first."""
        above = {folder for path in paths for folder in parents(path) if folder}
        return sorted((folder for folder in above if os.path.lexists(self._root / folder / ".git")), reverse=True)

    def holding(self, path: str) -> tuple["Git", str]:
        """The repository that a file belongs to, and its path there."""
        folder = next(iter(self.holders([path])), "")
        return self.inside(folder), path[len(folder) :].lstrip("/")

    def heads(self, folders: Iterable[str]) -> dict[str, str]:
        """HEAD of the root, and of those of `folders` that are repositories."""
        inner = (folder for folder in folders if os.path.lexists(self._root / folder / ".git"))
        return {folder: self.inside(folder).head() for folder in ("", *inner)}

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
        git, path = self.holding(path)
        status, output, _ = git._execute("cat-file", "blob", "--end-of-options", f"{revision}:./{path}")
        return output if status == 0 else None

    def blobs(self, names: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[bytes | None]:
        """The bytes of each object, or None for one that git does not have."""
        output = self.run("cat-file", "--batch", feed="\n".join([*names, ""]).encode(), env=env) if names else b""
        at = 0
        for _ in names:
            start = output.index(b"\n", at) + 1
            last_word = output[at:start].split()[-1]
            size = int(last_word) if last_word.isdigit() else -1
            yield output[start : start + size] if size >= 0 else None
            at = start + size + 1

    def staged(self) -> dict[str, tuple[int, str]]:
        """The mode and the object of each path in the index."""
        rows = (row.split("\t", 1) for row in self.paths("ls-files", "-z", "--stage"))
        return {path: (int(entry[:6], 8), entry[7:-2]) for entry, path in rows}

    def tracks(self, path: str) -> bool:
        """Whether the file, or any file in the folder, is tracked."""
        return bool(self.run("ls-files", "-z", "--", f":(literal,icase){path}"))

    def changed_paths(self, since: str = "") -> list[str]:
        """Files that differ from a commit, HEAD by default. Untracked ones count, and those of inner repositories."""
        found = self.changes(self.commit_of(since) if since else self.head())
        return sorted(repository.prefix + path for repository, paths in found for path in paths)

    def changes(self, commit: str, prefix: str = "") -> Iterator[tuple[Repository, list[str]]]:
        """This repository and each inside it, with its own changed paths. No `commit` stands for no files."""
        base = commit or self.run("hash-object", "-t", "tree", "--stdin").decode().strip()
        # `git diff` would refresh the index on disk. With --numstat, files that were only touched drop out.
        rows = self.diff_index(base, "--numstat", "--no-textconv")
        changed = {row.split("\t", 2)[2] for row in rows}
        untracked = self.paths("ls-files", "-z", "--others", "--exclude-standard")
        # Git names a nested repository with a final slash.
        changed.update(path for path in untracked if not path.endswith("/"))
        inner = [path[:-1] for path in untracked if path.endswith("/")]
        submodules = re.findall(rb"\x00160000 [^\t]*\t([^\0]*)", b"\0" + self.run("ls-files", "-z", "--stage"))
        inner += dict.fromkeys(map(os.fsdecode, submodules))
        yield Repository(prefix, self, base), sorted(changed.difference(inner))
        for folder in inner:
            git = self.inside(folder)
            if (git._root / ".git").exists() and not is_worktree(git._root) and not git.problem:
                # A submodule is compared with the commit that the base records for it.
                recorded = self._execute("rev-parse", "--verify", "--quiet", f"{base}:./{folder}")[1].decode().strip()
                is_there = recorded and git._execute("cat-file", "-e", f"{recorded}^{{commit}}")[0] == 0
                yield from git.changes(recorded if is_there else git.head(), f"{prefix}{folder}/")

    def diff_index(self, base: str, *options: str) -> list[str]:
        shape = ("-z", "--no-renames", "--relative", "--ignore-submodules=all")
        output = self.run("diff-index", *shape, *options, base, "--", env=_without_filters(self.shipped_filters()))
        return os.fsdecode(output).split("\0")[:-1]

    def shipped_filters(self) -> list[str]:
        """The clean filters whose command names a file that the repository tracks. Those are never run."""
        shipped = set()
        for row in self.paths("config", "-z", "--get-regexp", r"^filter\..*\.(clean|process)$", accept=(0, 1)):
            key, _, command = row.partition("\n")
            top = self._root.as_posix().removesuffix("/" + self.prefix.rstrip("/"))
            words = re.findall(r"[\w./@+-]+", command.replace(top, "."))
            paths = [posixpath.normpath(word.lstrip("/")) for word in words]
            # A module is named with dots, and without its file's extension.
            modules = [word.replace(".", "/") for word in words if re.fullmatch(r"\w[\w.]*", word)]
            specs = [f":(top,literal){path}" for path in paths if not path.startswith("..") and path != "."]
            specs += [f":(top,glob){module}{ending}" for module in modules for ending in (".*", "/__main__.*")]
            if specs and self.run("ls-files", "-z", "--", *specs):
                shipped.add(key.removeprefix("filter.").rpartition(".")[0])
        return sorted(shipped)

    def filtered(self, paths: Sequence[str]) -> dict[str, str]:
        """Those of `paths` that git rewrites as it stores them, each with the name of its filter."""
        feed = b"".join(os.fsencode(f"./{path}\0") for path in paths)
        asked = ("ident", "working-tree-encoding", "filter")
        fields = self.paths("check-attr", "-z", "--stdin", *asked, feed=feed) if paths else []
        rows = zip(fields[::3], fields[2::3], strict=True)
        return {path[2:]: value for path, value in rows if value not in ("unspecified", "unset")}

    def cleaned(self, paths: Sequence[str]) -> list[bytes | None]:
        """The files as git would store them. The objects go to a scratch folder, not into the repository."""
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_OBJECT_DIRECTORY": scratch, **_without_filters(self.shipped_filters())}
            return list(self.blobs(self.run("hash-object", "-w", "--", *paths, env=env).decode().split(), env))

    def outside_checkout(self) -> set[str]:
        """The tracked files that a sparse checkout leaves off the disk."""
        if self.problem or not self._opened or not (self._opened.own / "info/sparse-checkout").exists():
            return set()
        skipped = (row[2:] for row in self.paths("ls-files", "-z", "-t") if row.startswith("S "))
        return {path for path in skipped if not os.path.lexists(f"{self._root}/{path}")}

    def branch(self) -> str:
        """The branch that is checked out or being rebased; empty if HEAD is detached."""
        name = self.run("symbolic-ref", "--quiet", "HEAD", accept=(0, 1))
        for file in self._opened.own.glob("rebase-*/head-name") if self._opened else ():
            name = file.read_bytes()
        return os.fsdecode(name).strip().partition("refs/heads/")[2]

    def under_way(self) -> str:
        """The merge, rebase or the like that has been started and not concluded."""
        if self.problem or not self._opened:
            return ""
        return next((name for marker, name in _OPERATIONS.items() if (self._opened.own / marker).exists()), "")

    def conflicts(self) -> list[str]:
        """The files that git holds to be in conflict, which it does until they are added."""
        rows = [] if self.problem else self.paths("ls-files", "-z", "--unmerged")
        return sorted({row.split("\t", 1)[1] for row in rows})

    def worktrees(self) -> list[Path]:
        if self.problem:
            return []
        rows = os.fsdecode(self.run("worktree", "list", "--porcelain")).split("\n")
        return [real_path(row.removeprefix("worktree ")) for row in rows if row.startswith("worktree ")]

    def has_other_worktrees(self) -> bool:
        if self.problem or not self._opened:
            return False
        linked = self._opened.common / "worktrees"
        return linked.is_dir() and any(linked.iterdir())

    @cached_property
    def _search_path(self) -> str:
        folders = [*os.get_exec_path(), *usual_folders()]
        return os.pathsep.join(it for it in folders if os.path.isabs(it) and not is_under(Path(it), self._outermost))

    @cached_property
    def _program(self) -> str | None:
        return which("git", self._search_path)

    def _execute(
        self, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None
    ) -> tuple[int, bytes, str]:
        if self._program is None:
            return 127, b"", "git is not installed"
        command = [self._program, *_SAFE_OPTIONS, *_LONG_PATHS, *arguments]
        env = {**os.environ, **_ENVIRONMENT, **_ENGLISH, "PATH": self._search_path, **(env or {})}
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


def _without_filters(names: Sequence[str]) -> dict[str, str]:
    """Settings for git, as variables, that switch these filters off."""
    env: dict[str, str] = {}
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    for name in names:
        for setting, value in (("clean", ""), ("process", ""), ("required", "false")):
            env |= {f"GIT_CONFIG_KEY_{count}": f"filter.{name}.{setting}", f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
    return {**env, "GIT_CONFIG_COUNT": str(count)}
