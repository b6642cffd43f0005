"""Where a Python project keeps its environments and caches, and which Python runs it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jade_mcp.errors import BadConfig
from jade_mcp.languages.python.managers import environments_of
from jade_mcp.workspace.programs import OWN_FOLDER, Programs
from jade_mcp.workspace.workspace import ToolchainFolders, Workspace


def _configured(workspace: Workspace) -> list[Path]:
    """The interpreter that project.json names."""
    with suppress(BadConfig):
        if python := workspace.project().env.python:
            return [workspace.root / python]
    return []


def _environments(workspace: Workspace, folders: Sequence[Path]) -> list[Path]:
    found = [home / "bin" for folder in folders for home in environments_of(folder)]
    return [python.parent for python in _configured(workspace)] + found


def project_interpreter(programs: Programs, near: str = "") -> Path | None:
    """The configured one, else that of the nearest environment, else the first on PATH. Jade's own comes last."""
    folders = [*programs.project_folders(near), *programs.system_folders(), OWN_FOLDER]
    candidates = [folder / name for folder in folders for name in ("python3", "python")]
    return next(filter(programs.is_usable, [*_configured(programs.workspace), *candidates]), None)


FOLDERS = ToolchainFolders(
    environments=_environments,
    never_source=("__pycache__/", ".venv/", ".mypy_cache/", ".pytest_cache/", ".ruff_cache/"),
)
