"""The repository as discovery sees it: a list of files, and their text."""

import posixpath
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from jade_mcp.platform.paths import is_under, joined, relative


def as_argument(path: str, folder: str) -> str:
    """The path from `folder`, in a form that no program takes for an option."""
    path = relative(path, folder)
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


class Tree:
    def __init__(self, root: Path, paths: Sequence[str], read: Callable[[str], str]) -> None:
        self.root = root
        self.paths = paths
        self._read = read

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.paths:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.paths)

    def __contains__(self, path: str) -> bool:
        return path in self._listed

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def folders_with(self, *names: str) -> list[str]:
        return sorted({posixpath.dirname(path) for name in names for path in self.named(name)})

    def under(self, folder: str, suffixes: str | tuple[str, ...] = "") -> list[str]:
        return [path for path in self.paths if path.endswith(suffixes) and is_under(path, folder)]

    def has(self, folder: str, *names: str) -> bool:
        return any(joined(folder, name) in self for name in names)

    def text(self, folder: str, name: str = "") -> str:
        """Empty for a file that is missing or unreadable."""
        return self._read(joined(folder, name))
