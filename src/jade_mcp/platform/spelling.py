"""File systems that take several spellings for one name. Jade always uses the spelling that is on disk."""

import os
import posixpath
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from jade_mcp.platform.files import is_link
from jade_mcp.platform.paths import WINDOWS, for_system, slashed


class NameRules:
    """What the file system under `root` overlooks in a name. Paths are relative to `root`."""

    def __init__(self, root: str | Path, ignores_case: bool, ignores_form: bool) -> None:
        self._root = slashed(root).rstrip("/")
        self._ignores_case, self._ignores_form = ignores_case, ignores_form
        self.is_exact = not (ignores_case or ignores_form)

    def key(self, path: str) -> str:
        """The same for all spellings of a path."""
        if self._ignores_case:
            # Windows compares letter by letter, so that ß is not ss.
            path = path.lower() if WINDOWS else path.casefold()
        return unicodedata.normalize("NFD", path) if self._ignores_form else path

    def same(self, path: str, other: str) -> bool:
        return self.key(path) == self.key(other)

    def on_disk(self, path: str) -> str:
        """Each name as its folder lists it. The part of the path that does not exist stays as it is."""
        return path if self.is_exact else self._respelt(path, {})

    def all_on_disk(self, paths: Iterable[str]) -> set[str]:
        names: dict[str, set[str]] = {}
        return set(paths) if self.is_exact else {self._respelt(path, names) for path in paths}

    def _respelt(self, path: str, names: dict[str, set[str]]) -> str:
        """`names` keeps the folders' listings."""
        done = ""
        for name in filter(None, path.split("/")):
            folder = f"{self._root}/{done}"
            if folder not in names:
                names[folder] = _names_in(folder)
            if name not in names[folder] and os.path.lexists(for_system(folder + name)):
                name = next((other for other in names[folder] if self.same(name, other)), name)
            done += f"{name}/"
        return done[:-1]


@cache
def spelling_under(root: Path) -> NameRules:
    ignores_case = _ignores_case(root)
    # On Linux a volume that ignores case may be a Mac's, shared with a container.
    return NameRules(root, ignores_case, sys.platform == "darwin" or (ignores_case and not WINDOWS))


def real_path(path: str | Path) -> Path:
    """With links resolved, and spelt as on disk."""
    return Path(spelt_as_on_disk(without_links(path)))


def without_links(path: str | Path) -> str:
    if not WINDOWS:
        return os.path.realpath(path)
    whole = os.path.abspath(path)
    try:
        return slashed(os.path.realpath(for_system(whole)))
    except OSError:
        # Some drives cannot tell a file's final name, and Wine cannot tell a long one.
        folder, name = os.path.split(whole)
        if is_link(whole):
            raise
        return posixpath.join(without_links(folder), name) if name else slashed(whole)


def spelt_as_on_disk(absolute: str) -> str:
    drive, rest = os.path.splitdrive(absolute)
    drive = drive.upper() if drive.endswith(":") else drive
    return f"{drive}/{NameRules(drive, ignores_case=True, ignores_form=True).on_disk(rest)}"


def _ignores_case(root: Path) -> bool:
    """Asks for a name in the other case, so that nothing need be written. An empty root is judged by its parent."""
    for folder in (root, *root.parents):
        names = _names_in(str(folder))
        for name in names:
            if name.isascii() and name.swapcase() not in names:
                return os.path.lexists(folder / name.swapcase())
    return False


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(for_system(folder)))
    return set()
