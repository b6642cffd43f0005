"""The repository as discovery sees it: a list of files, and their text."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jade_mcp.platform.paths import is_under, joined, parents, relative


def as_argument(path: str, folder: str) -> str:
    """The path from `folder`, in a form that no program takes for an option."""
    path = relative(path, folder)
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


@dataclass(eq=False)
class Tree:
    """The repository's files at one moment."""

    root: Path
    paths: Sequence[str]
    _read: Callable[[str], str]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped(posixpath.basename)

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.paths)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return self._grouped(posixpath.dirname)

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in self.paths:
            groups.setdefault(key(path), []).append(path)
        return groups

    def __contains__(self, path: str) -> bool:
        return path in self._listed

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def folders_with(self, *names: str) -> list[str]:
        return sorted({posixpath.dirname(path) for name in names for path in self.named(name)})

    def under(self, folder: str, suffixes: str | tuple[str, ...] = "") -> list[str]:
        return [path for path in self.paths if path.endswith(suffixes) and is_under(path, folder)]

    def directly_in(self, folder: str, suffix: str = "") -> list[str]:
        return [path for path in self._by_folder.get(folder, ()) if path.endswith(suffix)]

    def outermost(self, name: str) -> list[str]:
        """The folders with such a file that have none above them."""
        return [folder for folder in self.folders_with(name) if not any(self.has(up, name) for up in parents(folder))]

    def nearest(self, name: str, path: str) -> str:
        """The closest folder above `path` with such a file, else the root."""
        return next((folder for folder in parents(path) if self.has(folder, name)), "")

    def has(self, folder: str, *names: str) -> bool:
        return any(joined(folder, name) in self for name in names)

    def text(self, folder: str, name: str = "") -> str:
        """Empty for a file that is missing or unreadable."""
        return self._read(joined(folder, name))
