"""Where a Python project keeps its environments and caches, and which Python runs it."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jade_mcp.errors import BadConfig
from jade_mcp.languages.python.managers import environments_of
from jade_mcp.platform.programs import program_at, program_files, program_folders
from jade_mcp.workspace.programs import OWN_FOLDER, Programs
from jade_mcp.workspace.workspace import ToolchainFolders, Workspace

INTERPRETER_NAMES = ("python3", "python")


def _configured(workspace: Workspace) -> list[Path]:
    """The interpreter that project.json names."""
    with suppress(BadConfig):
        if python := workspace.project().env.python:
            return [program_at(workspace.root / python) or workspace.root / python]
    return []


def _environments(workspace: Workspace, folders: Sequence[Path]) -> list[Path]:
    found = [programs for folder in folders for home in environments_of(folder) for programs in program_folders(home)]
    return [python.parent for python in _configured(workspace)] + found


def project_interpreter(programs: Programs, near: str = "") -> Path | None:
    """The configured one, else that of the nearest environment, else the first on PATH. Jade's own comes last."""
    folders = [*programs.project_folders(near), *programs.system_folders(), OWN_FOLDER]
    candidates = [file for folder in folders for name in INTERPRETER_NAMES for file in program_files(folder, name)]
    candidates = [*_configured(programs.workspace), *candidates, Path(sys.executable)]
    return next((file for file in candidates if programs.is_usable(file) and not is_store_offer(file)), None)


def is_store_offer(file: Path) -> bool:
    """Windows has a `python.exe` that only offers to install Python. One that is installed has pip or py beside it."""
    return file.parent.name == "WindowsApps" and not {"pip.exe", "py.exe"} & set(os.listdir(file.parent))


FOLDERS = ToolchainFolders(
    environments=_environments,
    never_source=("__pycache__/", ".venv/", ".mypy_cache/", ".pytest_cache/", ".ruff_cache/"),
)
