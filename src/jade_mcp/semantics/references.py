"""The uses of a declaration: the server's answer checked against the text, or the text alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.errors import NotFound, Unavailable
from jade_mcp.index.symbols import locate
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute
from jade_mcp.semantics import lsp
from jade_mcp.semantics.aliases import Aliases
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.links import NameLinks
from jade_mcp.semantics.mentions import Mention, mention_at, mentions_in, word_pattern
from jade_mcp.semantics.resolution import Definition, definitions
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Overlay, Spot, Text
from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.source import Source

_WORD = re.compile(r"(?<!\w)\w+")


@dataclass
class Uses:
    """The declaration itself is in neither list. With no server every match in code is `unconfirmed`."""

    source: str
    exact: bool
    tally: Tally
    confirmed: list[Mention]
    unconfirmed: list[Mention]

    @property
    def complete(self) -> bool:
        return self.tally.complete

    @property
    def notes(self) -> list[str]:
        """What is unverified besides the `unconfirmed` matches."""
        return [
            f"unverified: {gap}" for gap in self.tally.gaps(besides={(it.path, it.line) for it in self.unconfirmed})
        ]


def written_name(source: Source, declaration: Declaration) -> str:
    """The name as the text spells it, which for an `impl` block is that of its type."""
    if source.text.startswith(declaration.name, declaration.name_start):
        return declaration.name
    word = _WORD.match(source.text, declaration.name_start)
    return word[0] if word else declaration.name


class References:
    """Finds the uses of a declaration, by name alone where no server answers."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage, self._workspace = coverage, coverage.workspace
        self._index, self._pool = coverage.index, coverage.pool

    def declaration(self, source: Source, name: str, draft: Overlay | None = None) -> tuple[Source, Declaration]:
        """What `name` means in this file: its own declaration, or the one that it imports or passes on."""
        outline = self._index.outline(source)
        try:
            return source, locate(source, outline, name)
        except NotFound:
            if any(name == taken for each in outline.imports for taken, _ in each.names):
                with suppress(Unavailable):
                    if found := self._origin(source, name, draft or {}):
                        return found
            raise

    def find(self, source: Source, declaration: Declaration, deadline: Deadline | None = None) -> Uses:
        deadline = deadline or Deadline(limits.SERVER_WAIT_SECONDS)
        name, place = written_name(source, declaration), Spot(source.path, declaration.name_start)
        self._pool.warm(source.path)
        self._workspace.files.refresh(thorough=True)
        holding = self._index.files_with(name)
        try:
            with self._pool.consult(source.path, deadline, {source.path: source.text}) as documents:
                return self._ask(Search(documents, place, name, holding, deadline, self._index))
        except Unavailable as failure:
            return self._by_name(place, name, holding, failure.cause)

    def _origin(self, source: Source, name: str, draft: Overlay) -> tuple[Source, Declaration] | None:
        deadline = Deadline(limits.SERVER_WAIT_SECONDS)
        with self._pool.consult(source.path, deadline, draft) as documents:
            first = [it.place for it in mentions_in([documents.texts.get(source.path)], name) if it.region == "code"][
                :1
            ]
            for target in (each for found in definitions(documents, first, deadline) for each in found or ()):
                path = target.place.path
                declared = path in self._workspace.files and documents.texts.declared_at(target.place)
                if declared and declared.name == name:
                    return self._workspace.read(path), declared
        return None

    def _ask(self, search: Search) -> Uses:
        documents, server = search.documents, search.documents.server
        search.prepare(only_uses=True)
        # Read now, while the server is busy with the files that were just opened.
        _ = search.mentions
        located = [_locate(documents, each, search.name) for each in search.locations()]
        given = {
            each.place: each for each in located if isinstance(each, Mention) and not search.is_generated(each.path)
        }
        sorting = search.cross_check(given)
        confirmed = [each for each in (*given.values(), *sorting.same) if each.place != search.place]
        aliases = self._aliases(search, confirmed)
        confirmed = sorted([*confirmed, *aliases.sure])
        sorting.other = [each for each in sorting.other if each not in aliases.sure]
        sorting.unknown = [each for each in sorting.unknown if each not in aliases.sure]
        tally, foreign = self._coverage.of_search(search, sorting, [search.place, *(it.place for it in confirmed)])
        tally.include(aliases.tally)
        if wrong := len({each for each in located if isinstance(each, Spot)} - {each.place for each in aliases.sure}):
            tally.doubt(f"dropped {wrong} of {server.name}'s locations, which do not hold the name")
        return Uses(server.name, True, tally, confirmed, sorted({*sorting.unknown, *aliases.unsure}) + foreign)

    def _aliases(self, search: Search, uses: Sequence[Mention]) -> Aliases:
        documents, deadline = search.documents, search.deadline

        def resolve(places: Sequence[Spot]) -> list[list[Definition] | None]:
            if not places:
                return []
            Search(documents, search.place, "", [each.path for each in places], deadline, self._index).prepare()
            return definitions(documents, places, deadline)

        # A variable that takes a member's value is no other name for the member.
        links = NameLinks if search.is_member else documents.family.links
        aliases = Aliases(self._index, links, documents.texts.get, documents.serves, resolve, _constructors(search))
        aliases.follow(search.place, uses)
        return aliases

    def _by_name(self, place: Spot, name: str, holding: list[str], why: str) -> Uses:
        is_kin = self._coverage.is_kin(place.path)
        kin = list(filter(is_kin, dict.fromkeys([place.path, *holding])))
        tally = Tally(holding, self._coverage.unseen(place.path))
        tally.doubt(why)
        tally.doubt(
            f"past the first {limits.SERVER_OPEN_FILES} files that hold the name", kin[limits.SERVER_OPEN_FILES :]
        )
        sources = list(filter(None, map(self._workspace.peek, kin[: limits.SERVER_OPEN_FILES])))
        mentions = [each for each in mentions_in((Text(s.path, s.text) for s in sources), name) if each.place != place]
        tally.settle("checked", (source.path for source in sources))
        tally.settle("prose", (each.path for each in mentions if each.region != "code"))
        foreign = self._coverage.sort_foreign(tally, place.path, name, sorted(set(holding) - set(kin)))
        code = [each for each in mentions if each.region == "code"]
        aliases = Aliases(self._index, NameLinks, self._text, is_kin)
        aliases.follow(place, code)
        tally.include(aliases.tally)
        return Uses("name match", False, tally, [], sorted({*code, *aliases.unsure}) + foreign)

    def _text(self, path: str) -> Text | None:
        source = self._workspace.peek(path)
        return Text(path, source.text) if source else None


def _constructors(search: Search) -> list[Spot]:
    path, ours, names = search.place.path, search.declaration, search.documents.family.constructors
    declared = search.documents.texts.outline(path).declarations if ours else ()
    return [
        Spot(path, it.name_start) for it in declared if it.name in names and ours and it.container == ours.qualified
    ]


def _locate(documents: Documents, location: lsp.Location, name: str) -> Mention | Spot | None:
    """The use; None if its file is outside the workspace or gone, only the place if the name is not there."""
    path = documents.addresses.path_of(location.uri)
    if is_absolute(path) or not (text := documents.texts.get(path)):
        return None
    start, end = documents.addresses.span(path, location.range)
    if match := word_pattern(name).search(text.text, start, end):
        return mention_at(text, match.start())
    word = _WORD.match(text.text, start)
    is_use = word and _may_stand_for(documents.family, text, word[0], name)
    return mention_at(text, start) if is_use else Spot(path, start)


def _may_stand_for(family: Family, text: Text, word: str, name: str) -> bool:
    """Whether a use can be spelt `word`: as an alias, as a keyword, or as the class whose constructor it is."""
    if word in family.stand_ins or re.fullmatch(family.implicit_members, name):
        return True
    return any(word == local for each in text.outline.imports for _, local in each.names)
