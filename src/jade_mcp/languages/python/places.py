"""Where a Python project keeps its environments and caches."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jade_mcp.errors import BadConfig
from jade_mcp.workspace.workspace import ToolchainFolders, Workspace


def configured_interpreter(workspace: Workspace) -> Path | None:
    """The one that project.json names."""
    with suppress(BadConfig):
        if python := workspace.project().env.python:
            return workspace.root / python
    return None


def _environments(workspace: Workspace, folders: Sequence[Path]) -> list[Path]:
    homes = (folder / name for folder in folders for name in (".venv", "venv", "env"))
    found = [home / "bin" for home in homes if home.name == ".venv" or (home / "pyvenv.cfg").exists()]
    configured = configured_interpreter(workspace)
    return [configured.parent, *found] if configured else found


FOLDERS = ToolchainFolders(
    environments=_environments,
    never_source=("__pycache__/", ".venv/", ".mypy_cache/", ".pytest_cache/", ".ruff_cache/"),
)
