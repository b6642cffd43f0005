"""What a server for TypeScript must be given as it starts: a compiler, linked packages, and components' checkers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from posixpath import dirname

from jade_mcp.index.imports.model import SourceSet
from jade_mcp.index.layout import PathTable
from jade_mcp.languages.node.frameworks import frameworks, installed_for
from jade_mcp.languages.node.imports import NodeResolver
from jade_mcp.languages.node.linked import stand_ins
from jade_mcp.platform.paths import is_under, parents
from jade_mcp.syntax.model import Outline
from jade_mcp.workspace.programs import Programs


class Surroundings:
    """Those of the project in `folder`, for as long as no file comes or goes and no JSON file changes."""

    def __init__(self, programs: Programs, folder: str) -> None:
        self._programs, self._workspace, self._folder = programs, programs.workspace, folder
        self._cursor = self._workspace.files.cursor
        self.resolver = self._resolver(self._workspace.files.paths())

    def refreshed(self) -> Surroundings:
        """These same ones if they still hold."""
        files = self._workspace.files
        cursor, changed = files.changes_since(self._cursor)
        if any(path.endswith(".json") or (path in files) != (path in self.resolver.files) for path in changed):
            return Surroundings(self._programs, self._folder)
        self._cursor = cursor
        return self

    def differs_from(self, other: Surroundings) -> bool:
        return self.stand_ins != other.stand_ins or self._component_packages != other._component_packages

    def resolver_with(self, drafts: Mapping[str, str | None]) -> NodeResolver:
        gone = {path for path, text in drafts.items() if text is None}
        return self._resolver(sorted({*self.resolver.files.paths, *drafts} - gone))

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        return stand_ins(self._workspace.root, self.resolver)

    @cached_property
    def older_typescript(self) -> Path | None:
        """The project's own TypeScript, or else that of one of its packages, if that is version 6 or older."""
        folders = [self._folder, *(each for each in self._packages if is_under(each, self._folder))]
        found = (installed_for(self._workspace.root / each, "typescript") for each in folders)
        own = next(filter(None, found), None)
        return own if own and (own / "lib" / "tsserver.js").is_file() else None

    @property
    def frameworks_in_use(self) -> set[str]:
        return {name for name, packages in self._component_packages.items() if packages}

    @cached_property
    def checkers(self) -> dict[str, dict[str, Path]]:
        """For each framework that is in use and has a checker, that of each package with such components."""
        found: dict[str, dict[str, Path]] = {}
        for framework in frameworks():
            for package in self._component_packages[framework.name]:
                if checker := framework.checker(self._programs, package):
                    found.setdefault(framework.name, {})[str(self._workspace.root / package)] = checker
        return found

    @cached_property
    def _packages(self) -> list[str]:
        return [dirname(path) for path in self.resolver.files.by_name.get("package.json", ())]

    @cached_property
    def _component_packages(self) -> dict[str, list[str]]:
        packages = {*self._packages, ""}

        def holding(ending: str) -> list[str]:
            paths = (path for path in self.resolver.files.paths if path.endswith(ending))
            return sorted({next(up for up in parents(path) if up in packages) for path in paths})

        return {each.name: holding(f".{each.name}") for each in frameworks()}

    def _resolver(self, paths: Sequence[str]) -> NodeResolver:
        def text(path: str) -> str:
            source = self._workspace.peek(path)
            return source.text if source else ""

        return NodeResolver(SourceSet(PathTable(paths), text, lambda _: Outline(())))
