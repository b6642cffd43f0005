"""What the workspace is told of each toolchain's folders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jade_mcp.workspace.workspace import Workspace


@dataclass(frozen=True)
class ToolchainFolders:
    """Where one toolchain keeps its programs, and what it writes into a project that is not source."""

    # The program folders of a project's environments, given a folder and those above it. These are searched first.
    environments: Callable[["Workspace", Sequence[Path]], list[Path]] | None = None
    # Program folders that any folder of a project may hold.
    in_project: Sequence[str] = ()
    # Environment variables that name a folder with a `bin` in it.
    home_variables: Sequence[str] = ()
    # Searched after PATH, since some hosts pass on little or none.
    usual: Sequence[str] = ()
    # Ignore patterns that apply where there is no repository.
    never_source: Sequence[str] = ()
