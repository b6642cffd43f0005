"""The import graph of the workspace, resolved to files and kept current."""

import re
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from posixpath import basename
from typing import NamedTuple

from jade_mcp.index.imports.model import (
    ImportResolver,
    ImportTarget,
    ResolverKinds,
    Resolvers,
    SourceSet,
    bindings,
    kind_for,
)
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Layout, PathTable
from jade_mcp.syntax.language import folder_stems
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.outline import outline as parse

_MOST_REEXPORTS = 8
_SEPARATOR = re.compile(r"[/.:]")


class Link(NamedTuple):
    """A name that a file takes from another, and what it calls it."""

    target: ImportTarget
    local: str
    is_reexport: bool


class _Node(NamedTuple):
    kind: type[ImportResolver]
    targets: tuple[str, ...]
    taken: tuple[str, ...]  # for each target, the names imported from it, joined by spaces
    passes_on: bool
    exports: int  # a hash of all that other files' imports can depend on


class ImportGraph:
    """Covers the files indexed so far: wait for the index first."""

    def __init__(self, index: Index, layout: Layout, kinds: ResolverKinds) -> None:
        self._kinds = kinds
        self._index = index
        self._layout = layout
        self._nodes: dict[str, _Node] = {}
        self._dependents: defaultdict[str, set[str]] = defaultdict(set)
        self._unresolved: dict[str, tuple[Import, ...]] = {}
        self._resolvers = self._resolvers_for(PathTable(()))
        self._cursor = 0
        self._lock = threading.RLock()

    def resolver_kind(self, path: str, head: str = "") -> type[ImportResolver] | None:
        """None for a file whose imports are not followed."""
        return kind_for(self._kinds, path, head)

    def dependencies(self, path: str) -> list[str]:
        return self.reach([path], dependents=False)[path]

    def dependents(self, path: str) -> list[str]:
        return self.reach([path], dependents=True)[path]

    def edges(self) -> dict[str, tuple[str, ...]]:
        """What each file imports."""
        with self._lock:
            self.catch_up()
            return {path: node.targets for path, node in self._nodes.items()}

    def reach(self, paths: Iterable[str], dependents: bool) -> dict[str, list[str]]:
        """The neighbours of many files at once."""
        with self._lock:
            self.catch_up()
            if dependents:
                return {path: sorted(self._dependents.get(path, ())) for path in paths}
            return {path: list(self._nodes[path].targets) if path in self._nodes else [] for path in paths}

    def unresolved(self, path: str | None = None) -> list[tuple[str, Import]]:
        """The imports, of one file or of all, that should lead into the workspace but fit no file or several."""
        with self._lock:
            self.catch_up()
            paths = sorted(self._unresolved) if path is None else [path]
            return [(each, imported) for each in paths for imported in self._unresolved.get(each, ())]

    def might_mean(self, unresolved: Iterable[tuple[str, Import]], path: str) -> list[tuple[str, Import]]:
        """Those of the unresolved imports that hold the name that `path` goes by."""
        folder, _, file = path.rpartition("/")
        stem, kind = file.partition(".")[0], self.resolver_kind(path)
        called = basename(folder) if stem in folder_stems() or (kind and kind.imports_folders) else stem
        return [
            (importer, each)
            for importer, each in unresolved
            if (called in each.module and called in _SEPARATOR.split(each.module)) or called in dict(each.names)
            if self.resolver_kind(importer) is kind
        ]

    def links(self, path: str) -> list[Link]:
        with self._lock:
            node = self._nodes.get(path)
            return self._links(path, self._resolvers.of_kind(node.kind))[0] if node else []

    def would_import(self, deleted: Mapping[str, str]) -> dict[str, set[str]]:
        """For each deleted file, given with its text: the files whose imports would lead to it if it were there."""
        kinds = {self.resolver_kind(path) for path in deleted} - {None}
        found: defaultdict[str, set[str]] = defaultdict(set)
        if not kinds:
            return found
        gone = cache(lambda path: parse(path, deleted[path]))
        with self._lock:
            self.catch_up()
            tree = self._resolvers.tree
            listing = PathTable(sorted({*tree.listing.paths, *deleted}))
            before = Resolvers(
                self._kinds,
                SourceSet(listing, tree.text, lambda path: (gone if path in deleted else tree.outline)(path)),
            )
            for path, node in self._nodes.items():
                if node.kind in kinds:
                    resolver = before.of_kind(node.kind)
                    targets = {*(link.target.path for link in self._links(path, resolver)[0]), *resolver.implied(path)}
                    for target in targets & deleted.keys():
                        found[target].add(path)
        return found

    def importers(self, path: str, name: str = "") -> dict[str, str]:
        """Each file that takes `name` from `path` (any name, if empty), and the file that it imports to get it."""
        found: dict[str, str] = {}
        offering = {path: {name} if name else set()}
        with self._lock:
            for _ in range(_MOST_REEXPORTS):
                passing_on = {}
                for offerer, names in offering.items():
                    dependents = [each for each in self.dependents(offerer) if each not in found and each != path]
                    for importer in self._taking(dependents, offerer, names) if names else dependents:
                        found[importer] = offerer
                        if self._nodes[importer].passes_on and (passed := self._passed_on(importer, offerer, names)):
                            passing_on[importer] = passed
                offering = passing_on
        return found

    def declared_names(self, path: str) -> set[str]:
        return {each.name for each in self._index.last_indexed(path).declarations if not each.depth}

    def catch_up(self) -> None:
        with self._lock:
            self._cursor, updated = self._index.updates_since(self._cursor)
            if not updated:
                return
            before, listing = self._resolvers.tree.listing, self._layout.listing()
            affected = self._affected(updated, before, listing) if self._nodes else set()
            # Resolvers remember what they have read, and may serve on only while none of it has changed.
            if listing is not before or affected or not self._nodes:
                self._resolvers = self._resolvers_for(listing)
            for path in affected.union(updated):
                self._update(path)

    def _taking(self, dependents: list[str], offerer: str, names: set[str]) -> list[str]:
        named, unsure = set(), set()
        for path in dependents:
            node = self._nodes[path]
            taken = set(node.taken[node.targets.index(offerer)].split(" "))
            if taken & names or ("*" in taken and node.passes_on):
                named.add(path)
            elif taken & {"", "*", "default"}:
                unsure.add(path)  # With the whole module in hand, only its text shows what a file uses.
        return sorted(named.union(self._index.files_with_any(names, unsure) if unsure else ()))

    def _passed_on(self, importer: str, offerer: str, names: set[str]) -> set[str]:
        passed: set[str] = set()
        for link in self.links(importer):
            if link.target.path == offerer and link.is_reexport:
                if link.local == "*":
                    passed |= names or self.declared_names(offerer)
                elif link.target.name and (not names or link.target.name in names):
                    passed.add(link.local)
        return passed

    def _affected(self, updated: list[str], before: PathTable, listing: PathTable) -> set[str]:
        """The other files whose imports may now mean something else."""
        kinds: set[type[ImportResolver]] = set()
        modules = set()
        for path in updated:
            node, moved = self._nodes.get(path), (path in before) != (path in listing)
            kind = node.kind if node else self.resolver_kind(path)
            kinds.update(each for each in self._kinds if re.fullmatch(each.configuration, basename(path)))
            if moved and kind and (word := kind.word_for(path)):
                modules.add(word)
            elif kind and (
                moved or (kind.reads_declarations and (not node or node.exports != self._exports(path, kind)))
            ):
                kinds.add(kind)
        affected = {path for path, node in self._nodes.items() if node.kind in kinds} if kinds else set()
        return affected.union(self._index.importing(modules))

    def _update(self, path: str) -> None:
        self._unresolved.pop(path, None)
        if old := self._nodes.pop(path, None):
            for target in old.targets:
                self._dependents[target].discard(path)
        resolver = self._resolvers.of(path) if path in self._index else None
        if resolver is None:
            return
        links, unresolved = self._links(path, resolver)
        taken: dict[str, set[str]] = {target: {""} for target in resolver.implied(path)}
        for link in links:
            taken.setdefault(link.target.path, set()).add(link.target.name.partition(".")[0])
        targets = tuple(sorted(map(sys.intern, taken.keys() - {path})))
        names = tuple(sys.intern(" ".join(sorted(taken[target]))) for target in targets)
        exports = self._exports(path, type(resolver)) if resolver.reads_declarations else 0
        passes_on = any(link.is_reexport for link in links)
        if unresolved:
            self._unresolved[path] = tuple(dict.fromkeys(unresolved))
        self._nodes[path] = _Node(type(resolver), targets, names, passes_on, exports)
        for target in targets:
            self._dependents[target].add(path)

    def _links(self, path: str, resolver: ImportResolver) -> tuple[list[Link], list[Import]]:
        links, unresolved = [], []
        for imported in self._index.head(path).imports:
            is_reexport = imported.kind == "export" or basename(path) in resolver.package_files
            for name, local in bindings(imported):
                if (targets := resolver.resolve(path, imported, name)) is None:
                    unresolved.append(imported)
                links += [Link(target, local, is_reexport) for target in targets or ()]
        return links, unresolved

    def _exports(self, path: str, kind: type[ImportResolver]) -> int:
        outline = self._index.last_indexed(path)
        modules = (each.module for each in outline.imports if each.kind in kind.declaring_kinds)
        return hash((outline.package, *modules, *(each.name for each in outline.declarations if not each.depth)))

    def _resolvers_for(self, listing: PathTable) -> Resolvers:
        return Resolvers(self._kinds, SourceSet(listing, self._layout.text, self._index.last_indexed))
