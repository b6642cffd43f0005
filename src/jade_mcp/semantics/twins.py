"""Other declarations of one symbol. A server follows the one in force here, and takes the rest for strangers."""

import os
from collections.abc import Iterable

from jade_mcp.semantics.documents import Documents, Spot
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.mentions import Mention

# Go lets a package declare these any number of times.
_REPEATABLE = ("init", "_")


def twins(documents: Documents, places: Iterable[Spot], paths: Iterable[str]) -> list[Spot]:
    """Those in another branch of an `if`, in a stub file, or under other build constraints."""
    found, paths = [], list(paths)
    for place in places:
        home = documents.outline(place.path)
        ours = next((each for each in home.declarations if each.name_start == place.offset), None)
        if not ours or (documents.family.folder_scope and ours.name in _REPEATABLE):
            continue
        for path in (path for path in paths if _same_scope(documents.family, place.path, path)):
            outline = documents.outline(path)
            if outline.package == home.package:
                found += [
                    Spot(path, each.name_start) for each in outline.declarations if each.qualified == ours.qualified
                ]
    return found


def rival_imports(documents: Documents, place: Spot, name: str, mentions: Iterable[Mention]) -> list[Mention]:
    """The imports that bind the name of a top-level declaration, as when that is the fallback for a failed import."""
    outline = documents.outline(place.path)
    if not any(each.name_start == place.offset and not each.container for each in outline.declarations):
        return []

    def binds(mention: Mention) -> bool:
        line = max((each.line for each in outline.imports if each.line <= mention.line), default=0)
        bound = any(local == name for each in outline.imports if each.line == line for _, local in each.names)
        return bound and not any(each.start <= mention.offset < each.end for each in outline.declarations)

    return [each for each in mentions if each.path == place.path and binds(each)]


def _same_scope(family: Family, path: str, other: str) -> bool:
    if path == other:
        # Where names can be overloaded, a second declaration is a second symbol.
        return family.needs_following
    if family.folder_scope:
        return os.path.dirname(path) == os.path.dirname(other)
    return any(
        path.endswith(ours) and other == path.removesuffix(ours) + theirs
        for pair in family.stubs
        for ours, theirs in (pair, pair[::-1])
    )
