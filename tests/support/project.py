"""A project on disk, and a Jade to call on it."""

import os
import subprocess

from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.session import Session


def run_git(root, *arguments):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.invalid", "-c", "commit.gpgsign=false"]
    command = ["git", *identity, "-c", "core.autocrlf=false", "-c", "init.defaultBranch=main", *arguments]
    return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True, errors="replace").stdout


def write_files(root, files):
    """Text is written as UTF-8 with its endings as given; None deletes."""
    for name, content in files.items():
        if content is None:
            (root / name).unlink()
            continue
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def make_project(root, files, git=True):
    root.mkdir(parents=True)
    write_files(root, files)
    if git:
        run_git(root, "init", "-q")
        run_git(root, "add", "-A")
        run_git(root, "commit", "-q", "--allow-empty", "-m", "Start")
    return root


def snapshot(root):
    """Every file outside .git with its bytes, and every link with its target."""
    found = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        for path in (root / folder / name for name in names):
            if path.is_symlink() or path.is_file():
                found[path.relative_to(root).as_posix()] = os.readlink(path) if path.is_symlink() else path.read_bytes()
    return found


class _Jade:
    def call(self, tool, arguments=None, /, **more):
        """The text of a reply that must not be a refusal."""
        text, refused = self.answer(tool, {**(arguments or {}), **more})
        assert not refused, text
        return text

    def refusal(self, tool, arguments=None, /, **more):
        """The text of a reply that must be a deliberate refusal, and must have changed no file."""
        before = snapshot(self.root)
        text, refused = self.answer(tool, {**(arguments or {}), **more})
        assert refused and "Jade failed inside" not in text, text
        assert snapshot(self.root) == before
        return text

    def read(self, name):
        return self.bytes(name).decode()

    def bytes(self, name):
        return (self.root / name).read_bytes()

    def write(self, files, content=""):
        """Change files from outside: a mapping, or one name and its content."""
        write_files(self.root, {files: content} if isinstance(files, str) else files)

    def git(self, *arguments):
        return run_git(self.root, *arguments)

    def files(self):
        return snapshot(self.root)

    def restart(self):
        self.close()
        self._start()


class InProcess(_Jade):
    def __init__(self, root, state, tools="all", as_json=False, **access):
        self.root, self.state, self._options = root, state, (Profile.parse(tools, **access), as_json)
        self._start()

    def _start(self):
        self.session = Session(self.root, *self._options)

    def answer(self, tool, arguments=None):
        return self.session.call(tool, arguments)[:2]

    @property
    def worktree(self):
        return self.session.worktree

    def close(self):
        self.session.close()


class Served(_Jade):
    def __init__(self, root, state, tools="all", as_json=False, env=None, flags=()):
        self.root, self.state, self._flags = root, state, ("--tools", tools, *flags)
        self._env = {**({"JADE_JSON": "1"} if as_json else {}), **(env or {})}
        self._start()

    def _start(self):
        from tests.support.stdio import StdioJade

        self.client = StdioJade(self.root, self.state, *self._flags, env=self._env or None)
        self.process = self.client.process

    def answer(self, tool, arguments=None):
        return self.client.answer(tool, arguments or {})

    def close(self):
        self.client.close()
