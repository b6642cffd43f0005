"""Which folder is the workspace."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jade_mcp.errors import BadArgument
from jade_mcp.platform.folders import is_too_wide, is_worktree

ROOT_HELP = "The project's folder. Default: $JADE_WORKSPACE_ROOT, else the working directory."
_WORKING_DIRECTORY = "the working directory"
_HOSTS_PROJECT = "CLAUDE_PROJECT_DIR"


class Root(NamedTuple):
    """The workspace's folder, and what chose it."""

    path: Path
    origin: str

    @property
    def is_pinned(self) -> bool:
        """Whether the user chose it, and not the host."""
        return self.origin not in (_WORKING_DIRECTORY, _HOSTS_PROJECT)


def served_root(flag: str | None) -> Root:
    """As `choose_root`, but a host may name its project, since it need not start its servers there."""
    project = os.environ.get(_HOSTS_PROJECT, "")
    if flag is not None or os.environ.get("JADE_WORKSPACE_ROOT") or not os.path.isdir(project) or _is_in_a_worktree():
        return choose_root(flag)
    root = choose_root(project, _HOSTS_PROJECT)
    return choose_root(None) if is_too_wide(root.path) else root


def _is_in_a_worktree() -> bool:
    """A host that works in a linked worktree may still name the main checkout as its project."""
    with suppress(OSError):
        top = next((it for it in (Path.cwd(), *Path.cwd().parents) if (it / ".git").exists()), None)
        return top is not None and is_worktree(top)
    return False


def choose_root(flag: str | os.PathLike[str] | None, named: str = "--root") -> Root:
    """The flag, else the environment variable, else the working directory. `named` is the flag's name."""
    advice = f"Pass the project's folder as {named}."
    if flag is not None:
        given, origin = os.fspath(flag), named
        if not given:
            raise BadArgument(f"{named} is empty", advice)
    elif given := os.environ.get("JADE_WORKSPACE_ROOT", ""):
        origin = "JADE_WORKSPACE_ROOT"
    else:
        given, origin = ".", _WORKING_DIRECTORY
    try:
        # Hosts start Jade without a shell, so nothing has expanded a `~`.
        path = Path(os.path.realpath(os.path.expanduser(given), strict=True))
    except OSError as error:
        raise BadArgument(f"cannot use {given} (from {origin}) as the root: {error.strerror}", advice) from error
    if not path.is_dir():
        raise BadArgument(f"cannot use {given} (from {origin}) as the root: it is not a folder", advice)
    if origin == _WORKING_DIRECTORY and is_too_wide(path):
        raise BadArgument(f"the working directory is {path}, which is too wide to be the root by default", advice)
    return Root(path, origin)
