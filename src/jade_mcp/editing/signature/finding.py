"""Finds a function's declarations and calls, and the uses of it that are neither."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.signature.lists import Code
from jade_mcp.editing.signature.rules import CallSite, Header, SignatureRules
from jade_mcp.errors import OverLimit
from jade_mcp.index.tally import Gap, Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import Mention, mention_at, mentions_in, word_pattern
from jade_mcp.semantics.renaming import BY_HAND
from jade_mcp.semantics.resolution import definitions
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import Declined, NotReady
from jade_mcp.syntax.embedding import embedded, within
from jade_mcp.syntax.language import language_named, language_of
from jade_mcp.syntax.parsing import parse
from jade_mcp.syntax.rules import Node, pick

AS_A_VALUE = "used as a value"
UNCONFIRMED = "unconfirmed"
_OPENING = re.compile(r"\s*(?:(?:::)?<[^()]*>|\?\.)?\(")
_CLOSINGS_TRIED = 60
_WORD = re.compile(r"[\w$]+")


class FoundCall(NamedTuple):
    """A call, and the name in it."""

    mention: Mention
    site: CallSite


@dataclass
class Reached:
    """All that a change of parameters touches. `left` has the uses that it cannot follow, each with the reason."""

    headers: dict[Spot, Header] = field(default_factory=dict)
    calls: dict[Spot, FoundCall] = field(default_factory=dict)
    left: dict[Mention, str] = field(default_factory=dict)
    # The files outside the workspace with a member that the function overrides, and with one that it merely fits.
    overridden: str = ""
    fitted: str = ""
    has_namesakes: bool = False
    # What else could not be verified.
    tally: Tally = field(default_factory=Tally)


def plain_path(path: str, text: str) -> str:
    """A name for a file that holds only code in the language of this one's."""
    inner = embedded(path, text)
    language = language_named(inner.language) if inner else language_of(path, text)
    return f"piece{language.extensions[0]}" if language else path


class UseFinder:
    """Holds the server's answers against the text, as a rename does, and has the language read each use."""

    def __init__(self, coverage: Coverage, documents: Documents, rules: SignatureRules, deadline: Deadline) -> None:
        self._coverage, self._documents, self._rules, self._deadline = coverage, documents, rules, deadline
        self._codes: dict[str, Code | None] = {}
        self._followed: set[Spot] = set()
        self.constructor: Spot | None = None
        self.reached = Reached()

    def code(self, path: str) -> Code | None:
        if path not in self._codes:
            text = self._documents.texts.get(path)
            parsed = parse(path, text.text) if text else ""
            self._codes[path] = None if isinstance(parsed, str) else Code(parsed)
        return self._codes[path]

    def header_at(self, place: Spot) -> Header | None:
        code, node = self._node(place)
        return self._rules.header(code, node) if code and node else None

    def search(self, place: Spot, name: str) -> Search:
        documents, index = self._documents, self._coverage.index
        holding, text = [*index.files_with(name), *documents.texts.drafts], documents.texts.get(place.path)
        if text and re.search(rf"(?:{documents.family.unnamed_exports}).*\b{re.escape(name)}\b", text.text):
            # Its importers choose their own name for it.
            holding += filter(documents.serves, index.files_with(module_name(place.path)))
        search = Search(documents, place, name, list(dict.fromkeys(holding)), self._deadline, index)
        if search.skipped and not documents.server.spec.indexes:
            raise OverLimit(
                f"{len(search.files) + len(search.skipped):,} files hold the name {name}; "
                f"a change can be verified in {limits.SERVER_OPEN_FILES}",
                BY_HAND,
            )
        if documents.server.blind_spot:
            raise Declined(documents.server.blind_spot)
        search.prepare()
        return search

    def find_function(self, place: Spot, name: str) -> None:
        search = self.search(place, name)
        family = self._implementations(search)
        self.reached.overridden = search.links.overridden_outside()
        self._take(search, family)
        self._doubt(self._rules.unsaid_implementations(search))
        declared = search.declaration
        if declared and declared.depth and not self.reached.headers[place].is_member:
            is_local = any(
                each.kind in ("function", "method") and each.start < declared.start < each.end
                for each in self._documents.texts.outline(place.path).declarations
            )
            # Whatever gets a local function out of its file is named as a use of its own.
            left = self.reached.left.items()
            self.reached.left = {
                each: why for each, why in left if each.path == place.path or why != UNCONFIRMED or not is_local
            }

    def find_constructor(self, place: Spot, owner: Spot, name: str) -> None:
        """It is called by the names of its class and of the classes that inherit it."""
        header = self.header_at(place)
        assert header
        self.reached.headers[place], self.constructor = header, place
        self._doubt(self._rules.inherited_calls(self._take_class(owner, name)))

    def _doubt(self, gaps: Iterable[Gap]) -> None:
        for why, path, line in gaps:
            self.reached.tally.doubt_at(why, [(path, line)])

    def resolve(self, places: Sequence[Spot]) -> list[set[Spot]]:
        answers = definitions(self._documents, places, self._deadline)
        if None in answers:
            raise NotReady(f"{self._documents.server.name} did not answer in time")
        return [{target.place for target in targets or ()} for targets in answers]

    def uses(self, search: Search, place: Spot) -> list[Mention]:
        """Those that the server lists for the declaration at `place`, however they are spelt."""
        documents, server = self._documents, self._documents.server
        question = lsp.ReferenceParams(lsp.ReferenceContext(include_declaration=True), *documents.addresses.at(place))
        places = self._places(search, server.ask(server.client.text_document_references, question, self._deadline))
        named = {each.place: each for each in search.mentions}
        texts = ((documents.texts.get(it.path), it) for it in places if not search.is_generated(it.path))
        return [named.get(it) or mention_at(text, it.offset) for text, it in texts if text]

    def _places(self, search: Search, answer: lsp.DefinitionResult) -> list[Spot]:
        found, addresses = [], self._documents.addresses
        for each in [answer] if isinstance(answer, lsp.Location) else answer or ():
            where = (
                each if isinstance(each, lsp.Location) else lsp.Location(each.target_uri, each.target_selection_range)
            )
            path = addresses.path_of(where.uri)
            if self._documents.is_outside(path) or not (text := self._documents.texts.get(path)):
                found.append(Spot(path, 0))
                continue
            start, end = addresses.span(path, where.range)
            # A range may take in the whole call, whose arguments can hold the name too.
            bracket = text.text.find("(", start, end)
            match = word_pattern(search.name).search(text.text, start, end if bracket < 0 else bracket)
            found.append(Spot(path, match.start() if match else start))
        return found

    def _implementations(self, search: Search) -> set[Spot]:
        """The function's declarations that implement each other, through any number of steps."""
        server, family = self._documents.server, {search.place}
        if not self._rules.asks_for_overrides or not server.capabilities.implementation_provider:
            return family
        headers = {it.place: self.header_at(it.place) for it in search.mentions if it.region == "code"}
        members = [place for place, header in headers.items() if header and header.is_member]
        if search.place not in members:
            return family
        questions = [lsp.ImplementationParams(*self._documents.addresses.at(place)) for place in members]
        self._documents.add(dict.fromkeys(place.path for place in members))
        groups = []
        answers = server.ask_all(server.client.text_document_implementation, questions, self._deadline)
        for place, answer in zip(members, answers, strict=True):
            if isinstance(answer, NotReady):
                raise answer
            found = [] if isinstance(answer, Exception) else self._places(search, answer)
            groups.append({place, *(each for each in found if each in headers)})
            if place == search.place:
                self.reached.fitted = next((each.path for each in found if self._documents.is_outside(each.path)), "")
        while joining := [group for group in groups if group & family and group - family]:
            family.update(*joining)
        return family

    def _take(self, search: Search, family: set[Spot]) -> None:
        used = {each.place: each for each in search.mentions if each.place in family}
        asked: set[Spot] = set()
        while waiting := sorted(family - asked):
            asked.update(waiting)
            fresh = {each.place: each for place in waiting for each in self.uses(search, place)}
            used |= fresh
            if self._rules.asks_for_overrides and not self.constructor:
                family |= {place for place in fresh if self.header_at(place)}
        sorting = search.cross_check(used)
        if sorting.late:
            raise NotReady(f"{self._documents.server.name} did not answer for every match of {search.name} in time")
        if len(family) > 1:
            code = [each for each in sorting.other if each.region == "code"]
            ours = [it for it, to in zip(code, self.resolve([it.place for it in code]), strict=True) if to & family]
            sorting.same += ours
            sorting.other = [each for each in sorting.other if each not in ours]
        guessed = search.links.sure_by_name(sorting.unknown, sorting)
        unknown, sorting.unknown = [each for each in sorting.unknown if each not in guessed], []
        mentions = [*used.values(), *sorting.same, *guessed]
        tally, foreign = self._coverage.of_search(search, sorting, [each.place for each in (*mentions, *unknown)])
        self.reached.tally.include(tally)
        self.reached.has_namesakes |= bool(sorting.other)
        self.reached.left |= {each: UNCONFIRMED for each in (*unknown, *foreign) if not self._is_passive(each)}
        self._read(search, mentions)
        called = {each.mention for each in self.reached.calls.values()}
        why = f"changed by name; {self._documents.server.name} does not resolve it"
        self.reached.tally.doubt_at(why, ((each.path, each.line) for each in guessed if each in called))

    def _take_class(self, place: Spot, name: str) -> Search:
        search = self.search(place, name)
        self._followed.add(place)
        code, node = self._node(place)
        if code and node and (declared := self._rules.class_of(node)):
            self._add_calls(place.path, self._rules.own_calls(code, declared))
        self._take(search, {place})
        return search

    def _read(self, search: Search, mentions: Iterable[Mention]) -> None:
        rules, reached = self._rules, self.reached
        for mention in mentions:
            code, node = self._node(mention.place)
            reached.left.pop(mention, None)
            if not code or not node:
                reached.left[mention] = "no grammar reads it"
            elif mention.place in self._followed:
                continue
            elif not self.constructor and (header := rules.header(code, node)):
                reached.headers[mention.place] = header
            elif site := self._call(mention, code, node):
                reached.calls[Spot(mention.path, site.listed.inside.start)] = FoundCall(mention, site)
            elif alias := rules.alias(node):
                self._take_alias(search, Spot(mention.path, code.span(alias).start), code.span(alias).end)
            elif self.constructor and (heir := rules.heir(node)):
                self._take_heir(search, mention, code, heir, node)
            elif mention.region != "comment" and not self._is_passive(mention):
                reached.left[mention] = AS_A_VALUE if mention.region == "code" else "named in a string"

    def _is_passive(self, mention: Mention) -> bool:
        node = self._node(mention.place)[1] if self._documents.serves(mention.path) else None
        return node is not None and self._rules.is_passive(node, bool(self.constructor))

    def _call(self, mention: Mention, code: Code, node: Node) -> CallSite | None:
        """In a macro, a template or an example, the call has to be parsed by itself."""
        inner = code.parsed.embedded
        is_loose = inner is not None and within(inner.loose, mention.offset)
        if mention.region == "code" and not is_loose and not self._rules.is_unparsed(node):
            return self._rules.call(code, node)
        text = self._documents.texts.of([mention.path])[mention.path]
        if not (word := _WORD.match(text, mention.offset)):
            return None
        if mention.region == "comment" and (cited := self._rules.citation(text, word.end())):
            return cited
        if not (opening := _OPENING.match(text, word.end())):
            return None
        # Further lines of a comment or a string have marks of their own.
        limit = len(text) if mention.region == "code" else (text + "\n").find("\n", mention.offset)
        lead, _, tail = self._rules.call_frame.partition("CALL")
        bracket = end = opening.end() - 1
        kind = plain_path(mention.path, text)
        for _ in range(_CLOSINGS_TRIED):
            if not (end := text.find(")", end, limit) + 1):
                break
            parsed = parse(kind, f"{lead}f{text[bracket:end]}{tail}")
            if not isinstance(parsed, str) and not parsed.root.has_error:
                piece = Code(parsed, bracket - len(lead) - 1)
                name = piece.node_at(bracket - 1)
                if site := self._rules.call(piece, name) if name else None:
                    return self._rules.call_in_tokens(site, text[max(0, mention.offset - 80) : mention.offset].rstrip())
        return None

    def _take_alias(self, search: Search, alias: Spot, end: int) -> None:
        if alias in self._followed:
            return
        self._followed.add(alias)
        documents, name = self._documents, self._documents.texts.of([alias.path])[alias.path][alias.offset : end]
        # Most files get at it by naming the module that binds it. The rest do so through a star or the package's root.
        near = {alias.path, *self._coverage.index.files_with(module_name(alias.path))}
        others = (it for it in self._coverage.index.files_with(name) if it != alias.path)
        paths = [alias.path, *sorted(others, key=lambda path: path not in near)]
        paths = search.files if name == search.name else list(filter(documents.serves, paths))
        self.reached.tally.doubt(f"may use {search.name} as {name}", paths[limits.SERVER_OPEN_FILES :])
        texts = map(documents.texts.get, paths[: limits.SERVER_OPEN_FILES])
        mentions = [each for each in mentions_in(texts, name) if each.region == "code" and each.place != alias]
        ours = {search.place, *self.reached.headers, *self._followed}
        answers = list(zip(mentions, self.resolve([each.place for each in mentions]), strict=True))
        lost = (each for each, to in answers if not to and (each.path in near or name == search.name))
        self.reached.left |= {each: UNCONFIRMED for each in lost if not self._is_passive(each)}
        self._read(search, [each for each, to in answers if to & ours])

    def _take_heir(self, search: Search, mention: Mention, code: Code, heir: Node, base: Node) -> None:
        name = pick(heir, "name")
        place = Spot(mention.path, code.span(name or heir).start)
        assert self.constructor
        if place in self._followed:
            return
        if not self._rules.is_next_constructor(search, place, base, self.constructor):
            self.reached.left[mention] = "may be called through another base"
            return
        self._add_calls(mention.path, self._rules.base_calls(code, heir))
        if self._rules.has_constructor(heir):
            return
        if name:
            self._take_class(place, code.parsed.text[slice(*code.span(name))])
        else:
            self.reached.left[mention] = "inherited by a class with no name"

    def _add_calls(self, path: str, sites: Iterable[CallSite]) -> None:
        text = self._documents.texts.get(path)
        assert text
        for site in sites:
            start = site.listed.inside.start
            self.reached.calls[Spot(path, start)] = FoundCall(mention_at(text, start), site)

    def _node(self, place: Spot) -> tuple[Code | None, Node | None]:
        code = self.code(place.path)
        return code, code.node_at(place.offset) if code else None
