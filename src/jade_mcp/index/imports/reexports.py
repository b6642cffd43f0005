"""Who takes a file's names, also by way of the index files that pass them on."""

from collections.abc import Set

from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index

_MOST_HOPS = 8


def importers(graph: ImportGraph, index: Index, path: str, name: str = "") -> dict[str, str]:
    """Each file that takes `name` from `path` (any name, if empty), and the file that it imports to get it."""
    found: dict[str, str] = {}
    offering: dict[str, Set[str] | None] = {path: {name} if name else None}
    for _ in range(_MOST_HOPS):
        passing_on: dict[str, Set[str] | None] = {}
        for offerer, names in offering.items():
            dependents = [each for each in graph.dependents(offerer) if each not in found and each != path]
            for importer in dependents if names is None else _taking(graph, index, dependents, offerer, names):
                found[importer] = offerer
                if graph.passes_on(importer) and (passed := _passed_on(graph, importer, offerer, names)):
                    passing_on[importer] = passed
        offering = passing_on
    return found


def _taking(graph: ImportGraph, index: Index, dependents: list[str], offerer: str, names: Set[str]) -> list[str]:
    taken = {path: graph.taken(path, offerer) for path in dependents}
    named = {path for path in dependents if taken[path] & names or ("*" in taken[path] and graph.passes_on(path))}
    # With the whole module in hand, only its text shows what a file uses.
    unsure = {path for path in dependents if path not in named and taken[path] & {"", "*", "default"}}
    mentioning = index.files_with_any(names, unsure) if unsure else ()
    return sorted(named.union(mentioning))


def _passed_on(graph: ImportGraph, importer: str, offerer: str, names: Set[str] | None) -> set[str]:
    passed: set[str] = set()
    for link in graph.links(importer):
        if link.target.path == offerer and link.is_reexport:
            if link.local == "*":
                passed |= names or graph.declared_names(offerer)
            elif link.target.name and (names is None or link.target.name in names):
                passed.add(link.local)
    return passed
