"""From a path as some program printed it to a file of the workspace."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jade_mcp.checks.tree import Tree
from jade_mcp.platform.paths import is_absolute, is_under, joined, path_of_uri, relative, slashed


class Place(NamedTuple):
    """A line in a file of the workspace."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def file_of_test(places: Sequence[Place]) -> str:
    """Where a log does not say: the outermost frame in a file that looks like a test. Async callers may lie beyond."""
    paths = [place.path for place in reversed(places)]
    tests = [path for path in paths if re.search(r"test|spec", path, re.IGNORECASE)]
    return next(iter([path for path in tests if not re.search(r"helper|support|util", path)] or tests), "")


@dataclass
class Locator:
    """Knows only the user's own files: a frame in a dependency or the standard library has no place."""

    tree: Tree
    folder: str

    def within(self, folder: str) -> "Locator":
        return Locator(self.tree, folder)

    def path(self, printed: str) -> str:
        if printed.startswith("file:"):
            printed = path_of_uri("file:///" + printed[5:].lstrip("/").replace("#", "%23"))
        printed = slashed(printed)
        if "\0" in printed or not printed:
            return ""
        if is_absolute(printed):
            root = str(self.tree.root)
            for absolute in (posixpath.normpath(printed), os.path.realpath(printed)):
                if is_under(absolute, root) and (path := relative(absolute, root)) in self.tree:
                    return path
            return ""
        for candidate in (joined(self.folder, printed), joined("", printed)):
            if candidate in self.tree:
                return candidate
        return self.ending_with(posixpath.normpath(printed).replace("../", ""))

    def ending_with(self, suffix: str) -> str:
        """The one file whose path ends so, looking in this folder first."""
        matches = [path for path in self.tree.named(posixpath.basename(suffix)) if f"/{path}".endswith(f"/{suffix}")]
        near = [path for path in matches if is_under(path, self.folder)] or matches
        return near[0] if len(near) == 1 else ""

    def places(self, frames: Iterable[tuple[str, int | str]]) -> tuple[Place, ...]:
        found = (Place(self.path(printed), int(line)) for printed, line in dict.fromkeys(frames))
        return tuple(dict.fromkeys(place for place in found if place.path))
