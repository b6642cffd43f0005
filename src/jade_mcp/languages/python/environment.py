"""The interpreter that a Python project's jobs use, and the caches of its tools."""

import contextlib
import os
import posixpath
import shlex
from collections.abc import Mapping
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.errors import Unavailable
from jade_mcp.languages.python.places import INTERPRETER_NAMES, is_store_offer, project_interpreter
from jade_mcp.platform.paths import joined
from jade_mcp.platform.programs import program_at, which
from jade_mcp.workspace.commands import COMMANDS_FILE
from jade_mcp.workspace.config import PROJECT_FILE

_NO_PYTEST_CACHE = "no:cacheprovider"
# Python trusts bytecode whose source has the recorded size and the recorded time, in whole seconds.
_SAME_SECOND_NS = 2_000_000_000
CONFIG_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")


def interpreter(folder: str, environments: Environments, env: Mapping[str, str] | None = None) -> str:
    workspace = environments.workspace
    if chosen := workspace.project().env.python:
        if not (program := program_at(workspace.root / chosen)):
            raise Unavailable(f"{chosen}, the env.python of .jade/project.json, is not there", "Create it.")
        return str(program)
    for place in (env or environments.variables(folder)).get("PATH", "").split(os.pathsep):
        for found in filter(None, (which(name, place) for name in INTERPRETER_NAMES)):
            if not is_store_offer(Path(found)):
                return found
    return str(project_interpreter(environments.programs, folder))


def cache_variables(variables: Mapping[str, str], folder: str, environments: Environments) -> dict[str, str]:
    workspace, caches = environments.workspace, environments.cache / "tools" / folder
    places = {"MYPY_CACHE_DIR": caches / ".mypy", "RUFF_CACHE_DIR": caches / ".ruff"}
    places["PYTHONPYCACHEPREFIX"] = environments.cache / "bytecode"
    chosen = {name: variables.get(name, str(place)) for name, place in places.items()}
    options = variables.get("PYTEST_ADDOPTS", "")
    paths = [*(joined(folder, name) for name in (*CONFIG_FILES, "Makefile")), PROJECT_FILE, COMMANDS_FILE]
    settings = [source.text for path in paths if path in workspace.files and (source := workspace.peek(path))]
    # Without its cache plugin, pytest knows no cache_dir, and a strict configuration refuses it.
    if not any(_NO_PYTEST_CACHE in text for text in (options, *settings)):
        chosen["PYTEST_ADDOPTS"] = f"-o {shlex.quote(f'cache_dir={caches}/.pytest')} {options}".strip()
    return chosen


def drop_doubtful_bytecode(environments: Environments) -> None:
    """Remove the bytecode of every source that may have changed since it was compiled."""
    root, files = environments.workspace.root, environments.workspace.files
    prefix = environments.variable("PYTHONPYCACHEPREFIX")
    for folder in {posixpath.dirname(path) for path in files.paths() if path.endswith(".py")} if prefix else ():
        with contextlib.suppress(OSError):
            for entry in os.scandir(f"{prefix}/{root.relative_to(root.anchor)}/{folder}"):
                source = files.stamp(posixpath.join(folder, entry.name.partition(".")[0] + ".py"))
                if source and entry.is_file() and source.changed + _SAME_SECOND_NS > entry.stat().st_mtime_ns:
                    os.unlink(entry.path)
