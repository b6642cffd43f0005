"""Which folder is the workspace."""

import os
from pathlib import Path
from typing import NamedTuple

from jade_mcp.errors import BadArgument

ROOT_HELP = "The project's folder. Default: $JADE_WORKSPACE_ROOT, else the working directory."


class Root(NamedTuple):
    """The workspace's folder, and what chose it."""

    path: Path
    origin: str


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
        given, origin = ".", "the working directory"
    try:
        # Hosts start Jade without a shell, so nothing has expanded a `~`.
        path = Path(os.path.realpath(os.path.expanduser(given), strict=True))
    except OSError as error:
        raise BadArgument(f"cannot use {given} (from {origin}) as the root: {error.strerror}", advice) from error
    if not path.is_dir():
        raise BadArgument(f"cannot use {given} (from {origin}) as the root: it is not a folder", advice)
    if origin == "the working directory" and str(path) in ("/", os.path.realpath(os.path.expanduser("~"))):
        raise BadArgument(f"the working directory is {path}, which is too wide to be the root by default", advice)
    return Root(path, origin)
