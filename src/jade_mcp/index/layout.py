"""What the file names and the manifests say about a repository: its folders and its packages."""

import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from jade_mcp.index import disk
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import parents
from jade_mcp.syntax.language import Manifest, known_languages, language_of
from jade_mcp.workspace.text import as_shown, decode
from jade_mcp.workspace.workspace import Workspace


class Package(NamedTuple):
    """A folder with a manifest of its own."""

    folder: str
    name: str
    manifest: str


class PathTable:
    """The paths at one moment, arranged for look-up."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths
        self._members = frozenset(paths)

    def __contains__(self, path: str) -> bool:
        return path in self._members

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        return self._grouped(2)

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        return self._grouped(0)

    @cached_property
    def folders(self) -> frozenset[str]:
        """Also those that hold only folders."""
        return frozenset(above for folder in self.by_folder for above in (folder, *parents(folder)))

    def ending_with(self, tail: str) -> list[str]:
        return [path for path in self.by_name.get(posixpath.basename(tail), ()) if f"/{path}".endswith(f"/{tail}")]

    def _grouped(self, part: int) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for path in self.paths:
            groups[path.rpartition("/")[part]].append(path)
        return dict(groups)


class Layout:
    """The current listing as a table, and the packages in it."""

    def __init__(self, workspace: Workspace) -> None:
        self._files = workspace.files
        self._root = str(workspace.root)
        self._kinds = {each.name: each for language in known_languages() for each in language.manifests}
        self._listing = PathTable(())
        self._packages: list[Package] | None = None
        self._cursor = 0
        self._lock = threading.Lock()

    def listing(self) -> PathTable:
        """The same object for as long as no file is added or removed."""
        paths = self._files.paths()
        if paths is not self._listing.paths:
            self._listing = PathTable(paths)
        return self._listing

    def text(self, path: str) -> str:
        """A listed file's text; empty for any other."""
        decoded = decode(disk.read(self._root, path)[1] or b"", path) if path in self._files else None
        return as_shown(decoded[0]) if decoded else ""

    def manifests(self, name: str) -> list[tuple[str, str]]:
        """The path and text of each file with this name, nearest the root first."""
        paths = sorted(self.listing().by_name.get(name, ()), key=lambda path: path.count("/"))
        return [(path, self.text(path)) for path in paths if role_of(path) is not Role.VENDORED]

    def packages(self) -> list[Package]:
        """The packages of a monorepo, by folder. Empty for a repository that is a single package."""
        with self._lock:
            self._cursor, changed = self._files.changes_since(self._cursor)
            if self._packages is None or any(map(self._kind, changed)):
                found = {each.folder: each for each in self._declared_packages()}
                self._packages = sorted(found.values()) if len(found) > 1 else []
            return self._packages

    def package_of(self, path: str) -> Package | None:
        by_folder = {package.folder: package for package in self.packages()}
        return next((by_folder[folder] for folder in parents(path) if folder in by_folder), None)

    def is_entry_point(self, path: str) -> bool:
        """Whether the file is run as a program, by its name, its `#!` line or its language's `main`."""
        data, language = disk.read(self._root, path)[1] or b"", language_of(path)
        if re.match(rb"#!(?!\[)", data) or (language and posixpath.basename(path) in language.program_names):
            return True
        return bool(language and language.main and _compiled(language.main).first(data, 0, len(data))[0] >= 0)

    def _declared_packages(self) -> Iterator[Package]:
        for name, paths in self.listing().by_name.items():
            if kind := self._kind(name):
                yield from filter(None, (self._package(path, kind) for path in paths))

    def _package(self, path: str, kind: Manifest) -> Package | None:
        folder = posixpath.dirname(path)
        if role_of(f"{folder}/_") is not Role.SOURCE:
            return None
        text = self.text(path)
        declared = re.search(kind.declares, text)
        if not declared or re.search(kind.only_gathers, text):
            return None
        return Package(folder, declared[1] if declared.lastindex else posixpath.basename(folder or self._root), path)

    def _kind(self, path: str) -> Manifest | None:
        name = path.rpartition("/")[2]
        return self._kinds.get(name) or self._kinds.get(name[name.rfind(".") :])


@cache
def _compiled(regex: str) -> Pattern:
    return Pattern(regex, regex=True)
