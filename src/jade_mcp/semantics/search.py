"""What references and rename share: open the files that hold a name, then check the server's list against the text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jade_mcp import limits
from jade_mcp.index.index import Index
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.callers import kinship, module_name
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.mentions import Mention, mentions_in
from jade_mcp.semantics.resolution import Definition, definitions, is_adrift, is_copy
from jade_mcp.semantics.texts import Spot
from jade_mcp.syntax.model import Declaration

# A server that indexes needs files open only where a byte-order mark or an encoding would shift its columns.
_OPENED_FOR_AN_INDEX = 50
_NEARBY = 200


@dataclass
class Sorting:
    """Text matches by what they stand for: the symbol, another of that name, nothing that is known, or mere words."""

    same: list[Mention] = field(default_factory=list)
    other: list[Mention] = field(default_factory=list)
    unknown: list[Mention] = field(default_factory=list)
    prose: list[Mention] = field(default_factory=list)
    # Those of `unknown` that bind the symbol's name to something else, and so cannot be left as they are.
    rivals: list[Mention] = field(default_factory=list)
    late: bool = False


class Search:
    """One symbol, looked for with one server. `holding` are the files whose text holds the name, in any language."""

    def __init__(
        self, documents: Documents, place: Spot, name: str, holding: Sequence[str], deadline: Deadline, index: Index
    ) -> None:
        self.documents, self.place, self.name, self.deadline = documents, place, name, deadline
        self.index, self.holding = index, dict.fromkeys([place.path, *holding])
        self.links = documents.family.links(self)
        others = (path for path in holding if path != place.path and documents.serves(path))
        served = [place.path, *sorted(others, key=lambda path: -kinship(path, [place.path]))]
        self.files, self.skipped = served[: limits.SERVER_OPEN_FILES], served[limits.SERVER_OPEN_FILES :]

    def prepare(self, only_uses: bool = False) -> None:
        """With `only_uses`, the server may be shown no more of a file than it takes to find those."""
        documents, server = self.documents, self.documents.server
        opened = self.files[:_OPENED_FOR_AN_INDEX] if server.spec.indexes else self.files
        # As drafts they are imported as the very text that is open.
        if misread := documents.texts.of(filter(documents.texts.is_misread, opened)):
            documents.sync(self.deadline, {**documents.texts.drafts, **misread})
        if only_uses and server.adapter.stage:
            documents.abridge(self.links.abridged())
        documents.remove_trailers()
        documents.show(opened)
        if server.spec.parses_lazily:
            questions = [lsp.DocumentSymbolParams(documents.addresses.identify(path)) for path in opened]
            server.ask_all(server.client.text_document_document_symbol, questions, self.deadline)
        server.wait_ready(self.deadline)

    def locations(self) -> Sequence[lsp.Location]:
        """The server's own list of the symbol's uses, with its declaration."""
        server, context = self.documents.server, lsp.ReferenceContext(include_declaration=True)
        question = lsp.ReferenceParams(context, *self.documents.addresses.at(self.place))
        return server.ask(server.client.text_document_references, question, self.deadline) or ()

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(map(self.documents.texts.get, self.files), self.name)

    @cached_property
    def declaration(self) -> Declaration | None:
        return self.documents.texts.declared_at(self.place)

    @property
    def is_member(self) -> bool:
        return bool(self.declaration and self.declaration.container)

    def cross_check(self, known: Iterable[Spot]) -> Sorting:
        """Sort out the matches that are not `known` to be the symbol."""
        known = {self.place, *known}
        rest = [each for each in self.mentions if each.place not in known]
        sorting = self._resolve(rest, known) if rest else Sorting()
        used = known | {each.place for each in sorting.same}
        sorting.same += self.links.exports(used, [*sorting.other, *sorting.unknown])
        used |= {each.place for each in sorting.same}
        # A bare name in a string most likely means what the code around it means by that name.
        estranged = {each.path for each in sorting.other} - {place.path for place in used}
        for each in (each for each in rest if each.region != "code" and each.place not in used):
            text = self.text_of(each)
            if not self.links.may_use(each, self.name, text):
                sorting.prose.append(each)
            elif each.path in estranged and text[each.offset - 1] != ".":
                sorting.other.append(each)
            else:
                sorting.unknown.append(each)
        return sorting

    def is_generated(self, path: str) -> bool:
        """Whether the file is an ignored one that a framework makes from the source."""
        return path not in self.holding and bool(re.search(self.links.generated, path))

    def text_of(self, mention: Mention) -> str:
        text = self.documents.texts.get(mention.path)
        assert text
        return text.text

    def around(self, mention: Mention) -> tuple[str, str]:
        """The text just before a match and just after it, without the space next to it."""
        text, end = self.text_of(mention), mention.offset + len(self.name)
        return text[max(0, mention.offset - _NEARBY) : mention.offset].rstrip(), text[end : end + _NEARBY].lstrip()

    def _resolve(self, mentions: Sequence[Mention], known: set[Spot]) -> Sorting:
        documents, links, doubtful = self.documents, self.links, [each for each in mentions if each.region == "code"]
        follows, declared = documents.family.rebinds_names, [self.place, *(links.overrides() if doubtful else ())]
        # Elsewhere a use can declare another symbol too, as in the shorthand `{ total }`.
        ours = {*declared, *self._twins(declared), *(known if follows else ())}
        resolved = definitions(documents, [each.place for each in doubtful], self.deadline)
        answers, result = dict(zip(doubtful, resolved, strict=True)), Sorting(late=None in resolved)
        linked = [each for each in links.linked(ours, answers) if each.place not in known]
        ours |= {each.place for each in linked}
        result.same += [each for each in dict.fromkeys(linked) if each not in answers]
        while found := [
            mention
            for mention, targets in answers.items()
            if mention.place in ours
            or (targets and all(target.place in ours for target in targets))
            or links.is_own_alias(mention, ours)
        ]:
            result.same += found
            for mention in found:
                del answers[mention]
            if follows:
                ours.update(mention.place for mention in found)
        lost = {each.place for each, to in answers.items() if is_adrift(documents, each.place, self.name, to)}
        lost |= {each.place for each in links.unproven([each for each, to in answers.items() if to])}
        excluded = ours | lost
        apart = [each for each, to in answers.items() if to and all(self._is_namesake(it, excluded) for it in to)]
        result.rivals = links.rival_imports(apart)
        others = {each for each in apart if each.place not in lost} - set(result.rivals)
        for mention in answers:
            is_other = mention in others or links.cannot_be(mention)
            (result.other if is_other else result.unknown).append(mention)
        return result

    def _is_namesake(self, target: Definition, excluded: set[Spot]) -> bool:
        """A call to a class may lead to a constructor, which says nothing about which class it was."""
        path = target.place.path
        if not target.width:
            return module_name(path) == self.name and target.place not in excluded
        is_source = not is_copy(path, self.place.path, path in self.holding or path in self.index)
        return target.is_called(self.name) and target.place not in excluded and is_source

    def _twins(self, places: Iterable[Spot]) -> Iterator[Spot]:
        """The symbol's declarations in another branch of an `if`, in a stub file, or under other build constraints.

        A server follows the one in force here, and takes the rest for strangers.
        """
        texts, family = self.documents.texts, self.documents.family
        for place in places:
            home, ours = texts.outline(place.path), texts.declared_at(place)
            if not ours or ours.name in family.repeatable:
                continue
            for path in self.files:
                if _same_scope(family, place.path, path) and (outline := texts.outline(path)).package == home.package:
                    yield from (
                        Spot(path, it.name_start) for it in outline.declarations if it.qualified == ours.qualified
                    )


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
