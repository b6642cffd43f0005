"""Asks the server where a name is defined."""

from __future__ import annotations

import linecache
from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.index.roles import is_installed
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import NotReady, OffProtocol
from jade_mcp.workspace.positions import Lines


class Definition(NamedTuple):
    """`width` is that of the name at the place, or 0 if the server pointed at something larger."""

    place: Spot
    width: int
    spelling: str  # empty if the file cannot be read
    line: str = ""  # the text of the line that it is on

    def is_called(self, name: str) -> bool:
        return self.width == len(name) and self.spelling in (name, "")


def definitions(documents: Documents, places: Sequence[Spot], deadline: Deadline) -> list[list[Definition] | None]:
    """For each place, where it is defined; None if the server ran out of time."""
    documents.add(dict.fromkeys(place.path for place in places))
    server, questions = documents.server, [lsp.DefinitionParams(*documents.addresses.at(place)) for place in places]
    answers = server.ask_all(server.client.text_document_definition, questions, deadline)
    return [None if isinstance(answer, NotReady) else targets_of(documents, answer) for answer in answers]


def types_of(documents: Documents, places: Sequence[Spot], deadline: Deadline) -> list[list[Definition]]:
    """For each place, where the type of what it names is defined, if the server can tell."""
    server = documents.server
    questions = [lsp.TypeDefinitionParams(*documents.addresses.at(place)) for place in places]
    answers = server.ask_all(server.client.text_document_type_definition, questions, deadline)
    return [targets_of(documents, answer) for answer in answers]


def is_adrift(documents: Documents, place: Spot, name: str, targets: Sequence[Definition] | None) -> bool:
    """An import that leads nowhere is given as its own definition."""
    if not targets or any(target.place != place for target in targets):
        return False
    imported = any(name in pair for each in documents.texts.outline(place.path).imports for pair in each.names)
    return imported and not documents.texts.declared_at(place)


def is_copy(path: str, home: str, is_listed: bool) -> bool:
    """Whether a definition in `path` may be only a built or an installed copy of one in the file `home`."""
    folders = path.split("/")[:-1]
    if is_absolute(path) or is_installed(path):
        return "/" in home and path.split("/")[-2:] == home.split("/")[-2:]
    return not is_listed or ("dist" in folders and "dist" not in home.split("/"))


def definition_of(documents: Documents, path: str, expression: str, deadline: Deadline) -> list[Definition]:
    """Where the last name of `expression` would be defined, if it were written at the end of the file."""
    server = documents.server
    documents.update(path, expression)
    _, column = Lines(expression).to_lsp(len(expression) - 1, server.columns)
    end = lsp.Position(documents.trailer_line(path) - 1, column)
    question = lsp.DefinitionParams(documents.addresses.identify(path), end)
    return targets_of(documents, server.ask(server.client.text_document_definition, question, deadline))


def targets_of(documents: Documents, answer: lsp.DefinitionResult | Unavailable) -> list[Definition]:
    if isinstance(answer, OffProtocol):
        raise answer
    if answer is None or isinstance(answer, Unavailable):
        return []
    return [_target(documents, each) for each in ([answer] if isinstance(answer, lsp.Location) else answer)]


def _target(documents: Documents, location: lsp.Location | lsp.LocationLink) -> Definition:
    if isinstance(location, lsp.LocationLink):
        location = lsp.Location(location.target_uri, location.target_selection_range)
    path, where = documents.addresses.path_of(location.uri), location.range
    if is_absolute(path) or not (text := documents.texts.get(path)):
        offset, width = 0, where.end.character - where.start.character
        line = linecache.getline(path, where.start.line + 1) if is_absolute(path) else ""
        spelling = line[where.start.character : where.end.character] if line.isascii() else ""
    else:
        offset, end = documents.addresses.span(path, where)
        width, spelling = end - offset, text.text[offset:end]
        line = text.lines.line(text.lines.number(offset))
    return Definition(Spot(path, offset), width if where.start.line == where.end.line else 0, spelling, line)
