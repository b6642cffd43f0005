"""Asks the server what each text match stands for, to find the uses that its own search left out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import NotReady, OffProtocol
from jade_mcp.workspace.positions import Lines

if TYPE_CHECKING:
    from jade_mcp.semantics.search import Search


class Definition(NamedTuple):
    """`width` is that of the name at the place, or 0 if the server pointed at something larger."""

    place: Spot
    width: int


@dataclass
class Sorting:
    """Text matches by what they stand for: the symbol, another of that name, or nothing that the server knows."""

    same: list[Mention] = field(default_factory=list)
    other: list[Mention] = field(default_factory=list)
    unknown: list[Mention] = field(default_factory=list)
    # Those of `unknown` that bind the symbol's name to something else, and so cannot be left as they are.
    rivals: list[Mention] = field(default_factory=list)
    late: bool = False


def definitions(documents: Documents, places: Sequence[Spot], deadline: Deadline) -> list[list[Definition] | None]:
    """For each place, where it is defined; None if the server ran out of time."""
    documents.add(dict.fromkeys(place.path for place in places))
    server, questions = documents.server, [lsp.DefinitionParams(*documents.addresses.at(place)) for place in places]
    answers = server.ask_all(server.client.text_document_definition, questions, deadline)
    return [None if isinstance(answer, NotReady) else _targets(documents, answer) for answer in answers]


def definition_of(documents: Documents, path: str, expression: str, deadline: Deadline) -> list[Definition]:
    """Where the last name of `expression` would be defined, if it were written at the end of the file."""
    server = documents.server
    documents.update(path, expression)
    _, column = Lines(expression).to_lsp(len(expression) - 1, server.columns)
    end = lsp.Position(documents.trailer_line(path) - 1, column)
    question = lsp.DefinitionParams(documents.addresses.identify(path), end)
    return _targets(documents, server.ask(server.client.text_document_definition, question, deadline))


def sort_out(search: Search, declared: Iterable[Spot], known: Iterable[Spot], doubtful: Sequence[Mention]) -> Sorting:
    """`declared` are the symbol's declarations, and `known` the uses that the server has given already."""
    documents, name, deadline = search.documents, search.name, search.deadline
    follows = documents.family.rebinds_names
    # Elsewhere a use can declare another symbol too, as in the shorthand `{ total }`.
    ours = {*declared, *(known if follows else ())}
    answers = dict(zip(doubtful, definitions(documents, [each.place for each in doubtful], deadline), strict=True))
    result = Sorting(late=None in answers.values())
    while found := [
        mention
        for mention, targets in answers.items()
        if mention.place in ours
        or (targets and all(target.place in ours for target in targets))
        or search.links.is_own_alias(mention, ours)
    ]:
        result.same += found
        for mention in found:
            del answers[mention]
        if follows:
            ours.update(mention.place for mention in found)
    adrift = {mention.place for mention, targets in answers.items() if _is_adrift(documents, mention, name, targets)}
    for mention, targets in answers.items():
        elsewhere = targets and all(_is_namesake(target, name, ours | adrift) for target in targets)
        (result.other if elsewhere else result.unknown).append(mention)
    return result


def _is_adrift(documents: Documents, mention: Mention, name: str, targets: list[Definition] | None) -> bool:
    """An import that leads nowhere is given as its own definition."""
    if not targets or any(target.place != mention.place for target in targets):
        return False
    imported = any(name in pair for each in documents.texts.outline(mention.path).imports for pair in each.names)
    return imported and not documents.texts.declared_at(mention.place)


def _is_namesake(target: Definition, name: str, excluded: set[Spot]) -> bool:
    """A call to a class may lead to a constructor, which says nothing about which class it was."""
    named = target.width == len(name) or (not target.width and module_name(target.place.path) == name)
    return named and target.place not in excluded


def _targets(documents: Documents, answer: lsp.DefinitionResult | Unavailable) -> list[Definition]:
    if isinstance(answer, OffProtocol):
        raise answer
    if answer is None or isinstance(answer, Unavailable):
        return []
    return [_target(documents, each) for each in ([answer] if isinstance(answer, lsp.Location) else answer)]


def _target(documents: Documents, location: lsp.Location | lsp.LocationLink) -> Definition:
    if isinstance(location, lsp.LocationLink):
        location = lsp.Location(location.target_uri, location.target_selection_range)
    path, where = documents.addresses.path_of(location.uri), location.range
    if path.startswith("/") or not documents.texts.get(path):
        offset, width = 0, where.end.character - where.start.character
    else:
        offset, end = documents.addresses.span(path, where)
        width = end - offset
    return Definition(Spot(path, offset), width if where.start.line == where.end.line else 0)
