"""What a declaration calls: by the server's definitions, or by the syntax and the imports where no server answers."""

import re
from typing import NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.index import Index
from jade_mcp.index.lookup import Hit
from jade_mcp.index.tally import Tally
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
    """The workspace's declarations that are called, in order of first call. `exact` if a server resolved them.

    `elsewhere` are the names of those outside the workspace.
    """

    hits: list[Hit]
    exact: bool
    source: str
    elsewhere: list[str]
    tally: Tally


def callees_of(
    source: Source,
    declaration: Declaration,
    pool: Pool,
    by_syntax: Definitions,
    deadline: Deadline,
    most: int = _MOST_CALLS,
) -> Callees:
    declared = {each.name_start for each in by_syntax.index.outline(source).declarations}
    found = [
        it for it in _CALL.finditer(source.text, declaration.start, declaration.end) if it.start(2) not in declared
    ]
    regions = regions_at(source.path, source.text, [each.start(2) for each in found])
    calls = [each for each, region in zip(found, regions, strict=True) if region == "code"]
    try:
        called = _by_server(source, calls[:most], pool, by_syntax.index, deadline)
    except Unavailable as failure:
        hits = [hit for call in calls[:most] for hit in _by_name(source, call, by_syntax)]
        called = Callees(hits, False, "imports", [], Tally())
        called.tally.doubt(failure.cause)
    if calls[most:]:
        called.tally.doubt_at(f"past its first {most:,} calls", [(source.path, declaration.line)])
    inside = range(declaration.start + 1, declaration.end)
    others = {(hit.path, hit.declaration.name_start): hit for hit in called.hits}
    return called._replace(
        hits=[hit for hit in others.values() if hit.path != source.path or hit.declaration.start not in inside]
    )


def _by_server(source: Source, calls: list[re.Match[str]], pool: Pool, index: Index, deadline: Deadline) -> Callees:
    with pool.consult(source.path, deadline, {source.path: source.text}) as documents:
        family, texts = documents.family, documents.texts
        keywords = set(family.keywords.split()) - set(family.stand_ins)
        calls = [call for call in calls if call[2] not in keywords or source.text[call.start(2) - 1] in ".:"]
        answers = definitions(documents, [Spot(source.path, call.start(2)) for call in calls], deadline)
        if None in answers:
            raise Unavailable("the server ran out of time")
        called = Callees([], True, documents.server.name, [], Tally())
        for call, targets in zip(calls, answers, strict=True):
            places = [target.place for target in targets or () if target.place.path in index]
            hits = [Hit(at.path, texts.outline(at.path), each) for at in places if (each := texts.declared_at(at))]
            called.hits.extend(hits)
            if hits or call[2] in family.stand_ins:
                continue
            if places or not targets:
                why = "calls a value" if places else "calls what the server cannot resolve"
                called.tally.doubt_at(why, [(source.path, source.lines.number(call.start(2)))])
            elif call[2] not in called.elsewhere:
                called.elsewhere.append(call[2])
        return called


def _by_name(source: Source, call: re.Match[str], by_syntax: Definitions) -> list[Hit]:
    # The type of an expression such as `rows[0].save()` is not known without a server.
    if source.text[: call.start()].endswith((".", ">")):
        return []
    name = ".".join(filter(None, call.groups()))
    return by_syntax.in_workspace(source, name, source.lines.number(call.start()))[:1]
