"""The sources of what the project depends on, read-only, at the version that it uses."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import Advice, JadeError, NotFound, did_you_mean
from jade_mcp.index import disk
from jade_mcp.index.roles import installed_folders
from jade_mcp.platform.paths import is_under, relative
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.protection import Protection
from jade_mcp.workspace.source import Source

PREFIX = "dep:"


@dataclass(frozen=True)
class Dependent:
    """What a look-up may know of the project. `manifests` gives the path and text of each file with that name."""

    root: Path
    manifests: Callable[[str], list[tuple[str, str]]]
    programs: Programs
    protection: Protection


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
            paths += [relative(f"{folder}/{name}", str(self.location)) for name in names]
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


class DependencySources:
    """Opens the project's dependencies. `ecosystems` is called when one is asked for, so none loads before."""

    def __init__(self, project: Dependent, ecosystems: Callable[[], Sequence[Ecosystem]]) -> None:
        self._project = project
        self._ecosystems = cache(ecosystems)

    def open(self, name: str) -> Dependency:
        name = name.strip().removeprefix(PREFIX).rstrip("/")
        if found := self.lookup(name):
            return found
        raise self._unknown(name)

    def lookup(self, name: str) -> Dependency | None:
        located = (each.locate(self._project, name) for each in self._ecosystems())
        return self._shown(next(filter(None, located), None))

    def providing(self, language: str, module: str) -> Dependency | None:
        """The dependency that an import of `module` in this language reaches."""
        ecosystem = next((each for each in self._ecosystems() if each.language == language), None)
        return self._shown(ecosystem.providing(self._project, module)) if ecosystem else None

    def split(self, label: str) -> tuple[Dependency, str]:
        """`dep:<name>/<path>` as the dependency and the path in it. A name may hold slashes too."""
        parts = label.removeprefix(PREFIX).split("/")
        for length in range(len(parts), 0, -1):
            if found := self.lookup("/".join(parts[:length])):
                return found, "/".join(parts[length:])
        raise self._unknown(parts[0])

    def read(self, label: str) -> tuple[Dependency, Source]:
        dependency, path = self.split(label)
        if (data := dependency.read(path)) is not None:
            return dependency, Source.from_bytes(dependency.label(path), data)
        ending = [each for each in dependency.paths if each.endswith(f"/{path}") or path.endswith(f"/{each}")]
        hint = f" (did you mean {max(ending, key=len)}?)" if ending else did_you_mean(path, dependency.paths)
        raise NotFound(
            f"{dependency.title} has no file {path or 'given'}{hint}",
            Advice(f"grep with dependency={dependency.name} searches all its files.", "grep"),
        )

    def _shown(self, found: Dependency | None) -> Dependency | None:
        """A package may be a folder of the workspace, with its protected files."""
        protection = self._project.protection
        if not (found and protection.is_on and is_under(os.path.realpath(found.location), self._project.root)):
            return found
        return replace(found, only=[path for path in found.paths if not protection.hides_file(found.location / path)])

    def _unknown(self, name: str) -> JadeError:
        known = {each for ecosystem in self._ecosystems() for each in ecosystem.names(self._project)}
        return NotFound(
            f"no dependency {name} is installed for this project{did_you_mean(name, sorted(known))}",
            f"Jade reads {', '.join(each.place for each in self._ecosystems())}.",
        )
