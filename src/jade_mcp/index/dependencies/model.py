"""A dependency's files, in a folder or an archive."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jade_mcp import limits
from jade_mcp.index import disk
from jade_mcp.index.roles import installed_folders
from jade_mcp.workspace.programs import Programs

PREFIX = "dep:"


@dataclass(frozen=True)
class Dependent:
    """What a look-up may know of the project. `manifests` gives the path and text of each file with that name."""

    root: Path
    manifests: Callable[[str], list[tuple[str, str]]]
    programs: Programs


@dataclass
class Dependency:
    """One installed package, whose files can be listed and read."""

    name: str
    version: str
    location: Path  # a folder, or a zip archive
    only: Sequence[str] | None = None  # its files, where it shares the folder with others

    def label(self, path: str) -> str:
        """The path as `read_range` takes it."""
        return f"{PREFIX}{self.name}/{path}"

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()

    @cached_property
    def paths(self) -> list[str]:
        if self.only is not None:
            return sorted(self.only)
        if self.location.is_file():
            with zipfile.ZipFile(self.location) as archive:
                sized = (each for each in archive.infolist() if each.file_size <= limits.FILE_BYTES)
                return sorted(each.filename for each in sized if not each.is_dir())
        paths, skipped = [], {".git", *installed_folders()}
        for folder, folders, names in os.walk(self.location):
            folders[:] = [name for name in folders if name not in skipped]
            paths += [os.path.relpath(f"{folder}/{name}", self.location) for name in names]
        return sorted(paths)

    def read(self, path: str) -> bytes | None:
        return next((data for _, data in self.files([path] if path in self.paths else [])), None)

    def files(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """The bytes of each of these `paths` that can be read."""
        if not self.location.is_file():
            base = os.path.realpath(self.location)
            yield from ((path, data) for path in paths if (data := disk.read(base, path)[1]) is not None)
            return
        with zipfile.ZipFile(self.location) as archive:
            for path in paths:
                try:
                    yield path, archive.read(path)
                except (zipfile.BadZipFile, zlib.error, RuntimeError):
                    continue


@dataclass(frozen=True)
class Ecosystem:
    """Where a package manager keeps the sources that it has fetched."""

    place: str  # as a reply names it
    language: str  # the first of its `ImportResolver`'s
    names: Callable[[Dependent], Iterable[str]]
    locate: Callable[[Dependent, str], Dependency | None]  # by name
    providing: Callable[[Dependent, str], Dependency | None]  # by the module that an import names
