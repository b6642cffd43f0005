"""What the file names and the manifests say about a repository: its folders and its packages."""

import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from jade_mcp.index import disk
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import parents
from jade_mcp.workspace.text import as_shown, decode
from jade_mcp.workspace.workspace import Workspace

_JSON_NAME = r'"name"\s*:\s*"([^"]+)"'
_TOML_NAME = r"""(?ms)^\[(?:project|package|tool\.poetry)\](?:(?!^\[).)*?^name\s*=\s*["']([^"']+)"""
# A manifest's name or extension, and what it must hold to declare a package; the group, if any, is the name.
_MANIFESTS = {
    "package.json": _JSON_NAME,
    "composer.json": _JSON_NAME,
    "pyproject.toml": _TOML_NAME,
    "Cargo.toml": _TOML_NAME,
    "setup.py": r"""(?s)\bsetup\((?:.*?\bname\s*=\s*["']([^"']+))?""",
    "go.mod": r'(?m)^module\s+"?([^\s"]+)',
    "pom.xml": r"(?s)(?:</parent>|\A(?!.*<parent>)).*?<artifactId>([^<]+)",
    "build.gradle": "",
    "build.gradle.kts": "",
    "build.sbt": "",
    "Package.swift": "",
    ".csproj": "",
    ".gemspec": "",
}
_ONLY_GATHERS_OTHERS = re.compile(r'"workspaces"\s*:|<packaging>pom<')


class Package(NamedTuple):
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
    def __init__(self, workspace: Workspace) -> None:
        self._files = workspace.files
        self._root = str(workspace.root)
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
        decoded = decode(disk.read(self._root, path)[1] or b"") if path in self._files else None
        return as_shown(decoded[0]) if decoded else ""

    def manifests(self, name: str) -> list[tuple[str, str]]:
        """The path and text of each file with this name, nearest the root first."""
        paths = sorted(self.listing().by_name.get(name, ()), key=lambda path: path.count("/"))
        return [(path, self.text(path)) for path in paths if role_of(path) is not Role.VENDORED]

    def packages(self) -> list[Package]:
        """The packages of a monorepo, by folder. Empty for a repository that is a single package."""
        with self._lock:
            self._cursor, changed = self._files.changes_since(self._cursor)
            if self._packages is None or any(_kind(path) in _MANIFESTS for path in changed):
                found = {each.folder: each for each in map(self._package, self._manifest_paths()) if each}
                self._packages = sorted(found.values()) if len(found) > 1 else []
            return self._packages

    def package_of(self, path: str) -> Package | None:
        by_folder = {package.folder: package for package in self.packages()}
        return next((by_folder[folder] for folder in parents(path) if folder in by_folder), None)

    def _manifest_paths(self) -> list[str]:
        paths = (path for name, paths in self.listing().by_name.items() if _kind(name) in _MANIFESTS for path in paths)
        return [path for path in paths if role_of(posixpath.dirname(path) + "/_") is Role.SOURCE]

    def _package(self, path: str) -> Package | None:
        text, folder = self.text(path), posixpath.dirname(path)
        declared = re.search(_MANIFESTS[_kind(path)], text)
        if not declared or _ONLY_GATHERS_OTHERS.search(text):
            return None
        name = declared[1] if declared.lastindex else posixpath.basename(folder or self._root)
        return Package(folder, name, path)


def _kind(path: str) -> str:
    name = path.rpartition("/")[2]
    return name if name in _MANIFESTS else name[name.rfind(".") :]
