"""What a declaration calls: by the server's definitions, or by the syntax and the imports where no server answers."""

import re
from typing import NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.lookup import Hit
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.resolution import definitions
from jade_mcp.semantics.texts import Spot
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.regions import regions_at
from jade_mcp.workspace.source import Source

# A receiver, if it is a plain name; the name; then a macro's mark or type arguments, and the bracket.
_CALL = re.compile(r"(?<![\w$])(?:([\w$]++)(?:\.|::|->))?([^\W\d][\w$]*+)(?:!|(?:::)?<[^<>()\n]*>)?\(")
_MOST_CALLS = 200


class Callees(NamedTuple):
    """The workspace's declarations that are called, in order of first call. `exact` if a server resolved them."""

    hits: list[Hit]
    exact: bool


def callees_of(
    source: Source, declaration: Declaration, pool: Pool, by_syntax: Definitions, deadline: Deadline
) -> Callees:
    declared = {each.name_start for each in by_syntax.index.outline(source).declarations}
    found = [
        it for it in _CALL.finditer(source.text, declaration.start, declaration.end) if it.start(2) not in declared
    ]
    regions = regions_at(source.path, source.text, [each.start(2) for each in found])
    calls = [each for each, region in zip(found, regions, strict=True) if region == "code"][:_MOST_CALLS]
    try:
        hits, exact = _by_server(source, calls, pool, deadline), True
    except Unavailable:
        hits, exact = [hit for call in calls for hit in _by_name(source, call, by_syntax)], False
    inside = range(declaration.start, declaration.end)
    others = {(hit.path, hit.declaration.name_start): hit for hit in hits}
    return Callees([hit for (path, at), hit in others.items() if path != source.path or at not in inside], exact)


def _by_server(source: Source, calls: list[re.Match[str]], pool: Pool, deadline: Deadline) -> list[Hit]:
    with pool.consult(source.path, deadline, {source.path: source.text}) as documents:
        answers = definitions(documents, [Spot(source.path, call.start(2)) for call in calls], deadline)
        if None in answers:
            raise Unavailable("the server ran out of time")
        places = (target.place for targets in answers for target in targets or () if target.place.offset)
        texts = documents.texts
        return [Hit(at.path, texts.outline(at.path), each) for at in places if (each := texts.declared_at(at))]


def _by_name(source: Source, call: re.Match[str], by_syntax: Definitions) -> list[Hit]:
    # The type of an expression such as `rows[0].save()` is not known without a server.
    if source.text[: call.start()].endswith((".", ">")):
        return []
    name = ".".join(filter(None, call.groups()))
    return by_syntax.in_workspace(source, name, source.lines.number(call.start()))[:1]
