"""The variables and programs that jobs run with."""

import contextlib
import os
import posixpath
import shlex
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from jade_mcp.errors import Unavailable
from jade_mcp.languages.python.pytest import CONFIG_FILES
from jade_mcp.platform.process import Children
from jade_mcp.workspace.commands import COMMANDS_FILE
from jade_mcp.workspace.config import PROJECT_FILE
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.workspace import Workspace

# No prompt, pager, watch mode or colour.
_UNATTENDED = {
    "CI": "true",
    "NO_COLOR": "1",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "npm_config_update_notifier": "false",
}
_NO_PYTEST_CACHE = "no:cacheprovider"
_FROM_NPM = frozenset({"vitest", "jest", "mocha", "ava", "tsc", "tsx"})
# Python trusts bytecode whose source has the recorded size and the recorded time, in whole seconds.
_SAME_SECOND_NS = 2_000_000_000
Service = TypeVar("Service")


class Environments:
    def __init__(self, workspace: Workspace, programs: Programs, children: Children) -> None:
        self.workspace = workspace
        self.programs = programs
        self.children = children
        self._kept: dict[object, Any] = {}
        self._lock = threading.Lock()

    def kept(self, kind: Callable[[Workspace, Children], Service]) -> Service:
        """The worktree's one such service, such as a warm compiler. It is closed with the worktree."""
        with self._lock:
            if kind not in self._kept:
                self._kept[kind] = kind(self.workspace, self.children)
            return cast(Service, self._kept[kind])

    def close(self) -> None:
        for service in list(self._kept.values()):
            service.close()

    @property
    def cache(self) -> Path:
        return self.workspace.cache

    def variables(self, folder: str = "") -> dict[str, str]:
        """Raises BadConfig."""
        configured = {name: value for name, value in self.workspace.project().env.vars.items() if name != "PATH"}
        caches = self.cache / "tools" / folder
        variables = {
            "PYTHONPYCACHEPREFIX": str(self.cache / "bytecode"),
            "MYPY_CACHE_DIR": str(caches / ".mypy"),
            "RUFF_CACHE_DIR": str(caches / ".ruff"),
            **self.programs.environment(folder),
            **_UNATTENDED,
            **configured,
        }
        variables.pop("FORCE_COLOR", None)
        options = variables.get("PYTEST_ADDOPTS", "")
        # Without its cache plugin, pytest knows no cache_dir, and a strict configuration refuses it.
        if _NO_PYTEST_CACHE not in options and not self._turns_pytest_cache_off(folder):
            variables["PYTEST_ADDOPTS"] = f"-o {shlex.quote(f'cache_dir={caches}/.pytest')} {options}".strip()
        return variables

    def _turns_pytest_cache_off(self, folder: str) -> bool:
        paths = [*(posixpath.join(folder, name) for name in (*CONFIG_FILES, "Makefile")), PROJECT_FILE, COMMANDS_FILE]
        sources = (self.workspace.peek(path) for path in paths if path in self.workspace.files)
        return any(source and _NO_PYTEST_CACHE in source.text for source in sources)

    def variable(self, name: str) -> str:
        return self.variables().get(name, "")

    def program(self, name: str, folder: str) -> str:
        found = shutil.which(name, path=self.variables(folder)["PATH"]) or self.programs.find(name, folder)
        if found is None:
            step = "Install the project's dependencies." if name in _FROM_NPM else "Install it, or put it on PATH."
            raise Unavailable(f"{name} is not installed", step)
        return str(found)

    def python(self, folder: str) -> str:
        if chosen := self.workspace.project().env.python:
            if not os.access(self.workspace.root / chosen, os.X_OK):
                raise Unavailable(f"{chosen}, the env.python of .jade/project.json, is not there", "Create it.")
            return str(self.workspace.root / chosen)
        for place in self.variables(folder)["PATH"].split(os.pathsep):
            if found := shutil.which("python3", path=place) or shutil.which("python", path=place):
                return found
        return self.program("python3", folder)

    def drop_doubtful_bytecode(self) -> None:
        """Remove the bytecode of every source that may have changed since it was compiled."""
        root, files = self.workspace.root, self.workspace.files
        prefix = self.variable("PYTHONPYCACHEPREFIX")
        for folder in {posixpath.dirname(path) for path in files.paths() if path.endswith(".py")} if prefix else ():
            with contextlib.suppress(OSError):
                for entry in os.scandir(f"{prefix}/{root}/{folder}"):
                    source = files.stamp(posixpath.join(folder, entry.name.partition(".")[0] + ".py"))
                    if source and entry.is_file() and source.changed + _SAME_SECOND_NS > entry.stat().st_mtime_ns:
                        os.unlink(entry.path)
