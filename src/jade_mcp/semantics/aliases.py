"""Follows a symbol under the other names that imports and exports give it. Servers often list only the renaming."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.index.index import Index
from jade_mcp.index.tally import Tally
from jade_mcp.semantics.callers import kinship, module_name
from jade_mcp.semantics.links import NameLinks
from jade_mcp.semantics.mentions import Mention, mention_at, mentions_in
from jade_mcp.semantics.resolution import Definition
from jade_mcp.semantics.texts import Spot, Text

_NAME = re.compile(r"[\w$]+")


@dataclass
class Aliases:
    """`resolve` gives the definitions of places. Without it, every likely match is `unsure`."""

    index: Index
    links: type[NameLinks]
    read: Callable[[str], Text | None]
    is_kin: Callable[[str], bool]
    resolve: Callable[[Sequence[Spot]], Sequence[Sequence[Definition] | None]] | None = None
    # The symbol's own constructors, to which a call of it may lead.
    constructors: Collection[Spot] = ()
    sure: list[Mention] = field(default_factory=list)
    unsure: list[Mention] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def follow(self, home: Spot, uses: Sequence[Mention]) -> None:
        """Find the uses that are not among `uses`, through any number of renamings."""
        ours = {home, *(each.place for each in uses)}
        followed: set[Spot] = set()
        while bound := [each for each in self._bound_by(uses) if each.place not in followed]:
            followed.update(each.place for each in bound)
            ours |= followed
            homes = defaultdict(set)
            for each in bound:
                homes[self._word_at(each.place)].add(each.path)
            uses = [use for name in sorted(homes) for use in self._uses(name, homes[name], ours)]
        self.unsure = [each for each in dict.fromkeys(self.unsure) if each.place not in ours]
        self.tally.doubt_at("may use it by another name", ((each.path, each.line) for each in self.unsure))

    def _bound_by(self, uses: Sequence[Mention]) -> Iterable[Mention]:
        offsets = defaultdict(list)
        for each in uses:
            if each.region == "code":
                offsets[each.path].append(each.offset)
        for text in filter(None, map(self.read, offsets)):
            yield from (mention_at(text, each) for each in self.links.aliases(text, offsets[text.path]))

    def _word_at(self, place: Spot) -> str:
        text = self.read(place.path)
        word = _NAME.match(text.text, place.offset) if text else None
        assert word
        return word[0]

    def _uses(self, name: str, homes: set[str], ours: set[Spot]) -> list[Mention]:
        """The matches of an alias that is bound in the files `homes`. Those that are sure join `ours`."""
        near = homes.union(*(self.index.files_with(word) for word in set(map(module_name, homes))))
        others = [path for path in self.index.files_with(name) if path not in homes and self.is_kin(path)]
        others.sort(key=lambda path: (path not in near, -kinship(path, [min(homes)])))
        self.tally.doubt(f"may use it as {name}", others[limits.SERVER_OPEN_FILES :])
        texts = filter(None, map(self.read, [*sorted(homes), *others[: limits.SERVER_OPEN_FILES]]))
        asked = [
            (each, is_likely)
            for text in texts
            for each, is_likely in self._candidates(text, name, text.path in homes, text.path in near)
            if each.place not in ours
        ]
        if not self.resolve:
            likely = [each for each, is_likely in asked if is_likely]
            self.unsure += likely
            return likely
        answers = dict(zip(asked, self.resolve([each.place for each, _ in asked]), strict=True))
        # A call to a class may lead to an inherited constructor, which says nothing about which class it was.
        self.unsure += [
            each
            for (each, is_likely), to in answers.items()
            if to is None or (is_likely and not any(target.is_called(name) for target in to))
        ]
        found: list[Mention] = []
        # A use may lead only as far as the import in its own file, which is one of the matches too.
        while more := [
            each
            for (each, is_likely), to in answers.items()
            if each.place not in ours
            and any(it.place in ours or (is_likely and it.place in self.constructors) for it in to or ())
        ]:
            ours.update(each.place for each in more)
            found += more
        self.sure += found
        return found

    def _candidates(self, text: Text, name: str, is_home: bool, is_near: bool) -> Iterable[tuple[Mention, bool]]:
        """The matches that could be the alias, each with whether it is to be doubted if nothing resolves it."""
        imports = self.index.indexed(text.path).imports
        is_imported = any(taken in (name, "*") for each in imports for taken, _ in each.names)
        if not (is_home or is_near or is_imported or f".{name}" in text.text or f"::{name}" in text.text):
            return
        for each in mentions_in([text], name):
            is_qualified = text.text.endswith((".", "::"), 0, each.offset)
            if each.region == "code" and (is_home or is_near or is_imported or is_qualified):
                yield each, (is_near and not is_home) if is_qualified else (is_home or is_imported)
