"""Spares a server the checking of function bodies that have no bearing on a search."""

import re

from jade_mcp.semantics.search import Search
from jade_mcp.syntax.model import Outline
from jade_mcp.workspace.positions import next_line_start

_PLAIN_KINDS = ("function", "variable", "constant")


def without_other_bodies(search: Search) -> dict[str, str]:
    """The files in which scopes alone decide what the name means, without the bodies that do not hold it.

    Types decide for an attribute or a keyword. A class, or a name with an alias, can be used without being written.
    """
    ours, name = search.declaration, re.escape(search.name)
    texts = list(filter(None, map(search.documents.texts.get, search.files)))
    has_alias = re.compile(rf"{name}[\s\\]+as\b").search
    if not ours or ours.depth or ours.kind not in _PLAIN_KINDS or any(has_alias(each.text) for each in texts):
        return {}
    needs_types = re.compile(rf"\.[\s\\]*{name}\b").search, re.compile(rf"{name}\s*=(?!=)").search
    found = {}
    for each in texts:
        if each.data is None or each.embedded or each.path == search.place.path:
            continue
        outline = search.index.outline_of(each.path, each.data, each.text)
        if not (outline.has_errors or outline.fallback or any(test(each.text) for test in needs_types)):
            found[each.path] = _emptied(each.masked, outline, search.name)
    return found


def _emptied(text: str, outline: Outline, name: str) -> str:
    pieces, done = [], 0
    for body in (each.body for each in outline.declarations):
        # What follows a body on its last line would lose its column.
        if body and body.start >= done and name not in text[body.start : next_line_start(text, body.end)]:
            pieces += [text[done : body.start], "pass", "\n" * text.count("\n", *body)]
            done = body.end
    return "".join(pieces) + text[done:]
