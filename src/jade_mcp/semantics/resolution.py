"""Asks the server where a name is defined."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import NotReady, OffProtocol
from jade_mcp.workspace.positions import Lines


class Definition(NamedTuple):
    """`width` is that of the name at the place, or 0 if the server pointed at something larger."""

    place: Spot
    width: int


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
