"""Finds programs, and never offers one that the repository itself ships."""

import contextlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from jade_mcp.errors import BadConfig, Unavailable
from jade_mcp.platform.paths import parents
from jade_mcp.workspace.state import install_folder
from jade_mcp.workspace.workspace import Workspace

_VIRTUAL_ENVIRONMENTS = (".venv", "venv", "env")
_FROM_AN_OUTER_MAKE = ("MAKELEVEL", "MAKEFLAGS", "MFLAGS")
# Some hosts pass on little or no PATH.
_USUAL_PLACES = (
    "~/.local/bin",
    "~/go/bin",
    "~/.cargo/bin",
    "~/.local/share/coursier/bin",
    "~/Library/Application Support/Coursier/bin",
    "~/.bun/bin",
    "~/.volta/bin",
    "/usr/local/go/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
)


class Programs:
    """`near` is a folder relative to the root: its environments come before those of the folders above it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._own = Path(sysconfig.get_path("scripts"))

    def find(self, name: str, near: str = "") -> Path | None:
        return next(self.candidates(name, near), None)

    def candidates(self, name: str, near: str = "") -> Iterator[Path]:
        """From the project's environments, Jade's own installation, PATH, then the usual places."""
        user_scripts = Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
        for folder in dict.fromkeys([*self._project_folders(near), self._own, *_system_folders(), user_scripts]):
            program = folder / name
            if _runnable(program) and self.trusted(program):
                yield program

    def python(self, near: str = "") -> Path | None:
        """The project's interpreter, else the first on PATH."""
        with contextlib.suppress(BadConfig):
            chosen = self._workspace.project().env.python
            if chosen and _runnable(program := self._workspace.root / chosen) and self.trusted(program):
                return program
        folders = [*self._project_folders(near), *_system_folders(), self._own]
        programs = (folder / name for folder in folders for name in ("python3", "python"))
        return next((program for program in programs if _runnable(program) and self.trusted(program)), None)

    def trusted(self, program: Path) -> bool:
        """Outside the workspace, part of Jade's installation, or confirmed by git to be untracked."""
        root = self._workspace.root
        if program.parent == self._own or program == Path(sys.executable):
            return True
        forms = {Path(os.path.abspath(program)), program.parent.resolve() / program.name, program.resolve()}
        inside = [form.relative_to(root) for form in forms if form.is_relative_to(root)]
        try:
            return not any(self._shipped(path) for path in inside)
        except Unavailable:
            return False

    def environment(self, near: str = "") -> dict[str, str]:
        """For a command that the caller asked to run. Raises `BadConfig` if project.json is faulty."""
        variables = dict(self._workspace.project().env.vars)
        leading = [str(folder) for folder in self._project_folders(near) if folder.is_dir()]
        chosen = variables.pop("PATH", "").split(os.pathsep)
        trailing = [str(folder) for folder in _system_folders() if folder.is_dir()]
        path = os.pathsep.join(dict.fromkeys(filter(None, [*leading, *chosen, *trailing])))
        # The flags of a make that started Jade, such as -i or -s, would hide a failure or an idle run.
        dropped = _FROM_AN_OUTER_MAKE if "MAKELEVEL" in os.environ else ()
        inherited = {name: value for name, value in os.environ.items() if name not in dropped}
        return {**inherited, **variables, "PATH": path}

    def tool_environment(self) -> dict[str, str]:
        """For a program that Jade starts unasked: its `#!/usr/bin/env` must not reach into the repository."""
        root = self._workspace.root
        folders = (folder for folder in _system_folders() if folder == self._own or not folder.is_relative_to(root))
        return {**os.environ, "PATH": os.pathsep.join(dict.fromkeys(map(str, folders)))}

    def _shipped(self, path: Path) -> bool:
        root, git = self._workspace.root, self._workspace.git
        # A tracked link or a submodule on the way brings the program in as surely as a tracked file.
        ways_in = [
            up for up in parents(str(path)) if up and ((root / up).is_symlink() or (root / up / ".git").exists())
        ]
        return any(git.tracks(step) for step in [str(path), *ways_in])

    def _project_folders(self, near: str) -> list[Path]:
        root = self._workspace.root
        above = [root / folder for folder in parents(os.path.normpath(os.path.join(near, "x")).lstrip("/"))]
        folders = []
        with contextlib.suppress(BadConfig):
            if python := self._workspace.project().env.python:
                folders.append((root / python).parent)
        for folder in above:
            homes = (folder / name for name in _VIRTUAL_ENVIRONMENTS)
            folders += [home / "bin" for home in homes if home.name == ".venv" or (home / "pyvenv.cfg").exists()]
        return folders + [folder / "node_modules" / ".bin" for folder in above]


def system_path() -> str:
    """PATH, followed by the places where toolchains usually are."""
    return os.pathsep.join(dict.fromkeys(map(str, _system_folders())))


def _system_folders() -> list[Path]:
    on_path = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    homes = [Path(os.environ[name], "bin") for name in ("JAVA_HOME", "GOPATH", "CARGO_HOME") if os.environ.get(name)]
    return [*on_path, install_folder() / "bin", *homes, *(Path(os.path.expanduser(place)) for place in _USUAL_PLACES)]


def _runnable(program: Path) -> bool:
    return os.access(program, os.X_OK) and os.path.isfile(program)
