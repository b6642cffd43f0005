"""Other declarations of one symbol. A server follows the one in force here, and takes the rest for strangers."""

import os
from collections.abc import Iterable

from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.texts import Spot


def twins(documents: Documents, places: Iterable[Spot], paths: Iterable[str]) -> list[Spot]:
    """Those in another branch of an `if`, in a stub file, or under other build constraints."""
    found, paths = [], list(paths)
    for place in places:
        home, ours = documents.texts.outline(place.path), documents.texts.declared_at(place)
        if not ours or ours.name in documents.family.repeatable:
            continue
        for path in (path for path in paths if _same_scope(documents.family, place.path, path)):
            outline = documents.texts.outline(path)
            if outline.package == home.package:
                found += [
                    Spot(path, each.name_start) for each in outline.declarations if each.qualified == ours.qualified
                ]
    return found


def _same_scope(family: Family, path: str, other: str) -> bool:
    if path == other:
        # Where names can be overloaded, a second declaration is a second symbol.
        return family.rebinds_names
    if family.folder_scope:
        return os.path.dirname(path) == os.path.dirname(other)
    return any(
        path.endswith(ours) and other == path.removesuffix(ours) + theirs
        for pair in family.stubs
        for ours, theirs in (pair, pair[::-1])
    )
