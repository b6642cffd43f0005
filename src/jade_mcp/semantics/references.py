"""The uses of a declaration: the server's answer checked against the text, or the text alone."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.index.index import Index
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.mentions import Mention, mention_at, mentions_in, word_pattern
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot, Text
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

_WORD = re.compile(r"(?<!\w)\w+")


@dataclass
class Uses:
    """The declaration itself is in neither list. With no server every match in code is `unconfirmed`.

    `namesakes` counts the matches that stand for another symbol, `prose` those in comments and strings, and
    `foreign` the files in other languages that hold the name.
    """

    source: str
    exact: bool
    complete: bool = False
    confirmed: list[Mention] = field(default_factory=list)
    unconfirmed: list[Mention] = field(default_factory=list)
    namesakes: int = 0
    prose: int = 0
    foreign: int = 0
    notes: list[str] = field(default_factory=list)


def written_name(source: Source, declaration: Declaration) -> str:
    """The name as the text spells it, which for an `impl` block is that of its type."""
    if source.text.startswith(declaration.name, declaration.name_start):
        return declaration.name
    word = _WORD.match(source.text, declaration.name_start)
    return word[0] if word else declaration.name


class References:
    """Finds the uses of a declaration, by name alone where no server answers."""

    def __init__(self, workspace: Workspace, index: Index, pool: Pool) -> None:
        self._workspace, self._index, self._pool = workspace, index, pool

    def find(self, source: Source, declaration: Declaration, deadline: Deadline | None = None) -> Uses:
        deadline = deadline or Deadline(limits.SERVER_WAIT_SECONDS)
        name, place = written_name(source, declaration), Spot(source.path, declaration.name_start)
        self._pool.warm(source.path)
        self._workspace.files.refresh(thorough=True)
        holding = self._index.files_with(name)
        try:
            with self._pool.consult(source.path, deadline, {source.path: source.text}) as documents:
                uses = _ask(Search(documents, place, name, holding, deadline))
                uses.foreign = sum(not documents.serves(path) for path in holding)
                return uses
        except Unavailable as failure:
            return self._by_name(place, name, holding, failure.cause)

    def _by_name(self, place: Spot, name: str, holding: list[str], why: str) -> Uses:
        def kind(path: str) -> object:
            return self._pool.family_for(path) or language_of(path)

        kin = [path for path in dict.fromkeys([place.path, *holding]) if kind(path) is kind(place.path)]
        sources = filter(None, map(self._workspace.peek, kin[: limits.SERVER_OPEN_FILES]))
        mentions = [each for each in mentions_in((Text(s.path, s.text) for s in sources), name) if each.place != place]
        code = sorted(each for each in mentions if each.region == "code")
        uses = Uses("name match", exact=False, unconfirmed=code, prose=len(mentions) - len(code), notes=[why])
        uses.foreign = len(set(holding) - set(kin))
        if len(kin) > limits.SERVER_OPEN_FILES:
            uses.notes.append(f"searched {limits.SERVER_OPEN_FILES} of the {len(kin):,} files that hold the name")
        return uses


def _ask(search: Search) -> Uses:
    documents, server = search.documents, search.documents.server
    search.prepare()
    # Read now, while the server is busy with the files that were just opened.
    mentions = search.mentions
    located = [_locate(documents, each, search.name) for each in search.locations()]
    given = {each.place: each for each in located if isinstance(each, Mention)}
    sorting = search.cross_check(given)
    uses = Uses(server.name, exact=True, unconfirmed=sorted(sorting.unknown), namesakes=len(sorting.other))
    uses.confirmed = sorted(each for each in (*given.values(), *sorting.same) if each.place != search.place)
    uses.prose = sum(each.region != "code" and each.place not in given for each in mentions)
    if wrong := located.count(False):
        uses.notes.append(f"dropped {wrong} of {server.name}'s locations, which do not hold the name")
    if search.skipped:
        total = len(search.files) + len(search.skipped)
        uses.notes.append(f"checked the nearest {len(search.files)} of the {total:,} files that hold the name")
    if sorting.late:
        uses.notes.append(f"{server.name} did not answer for every match in time")
    if server.blind_spot:
        uses.notes.append(server.blind_spot)
    uses.complete = not uses.notes and not uses.unconfirmed
    return uses


def _locate(documents: Documents, location: lsp.Location, name: str) -> Mention | bool:
    """The use; True if its file is outside the workspace or gone, False if nothing like the name is there."""
    path = documents.addresses.path_of(location.uri)
    if path.startswith("/") or not (text := documents.texts.get(path)):
        return True
    start, end = documents.addresses.span(path, location.range)
    if match := word_pattern(name).search(text.text, start, end):
        return mention_at(text, match.start())
    word = _WORD.match(text.text, start)
    return mention_at(text, start) if word and _may_stand_for(documents.family, text, word[0], name) else False


def _may_stand_for(family: Family, text: Text, word: str, name: str) -> bool:
    """Whether a use can be spelt `word`: as an alias, as a keyword, or as the class whose constructor it is."""
    if word in family.stand_ins or re.fullmatch(family.implicit_members, name):
        return True
    return any(word == local for each in text.outline.imports for _, local in each.names)
