"""What Python's servers leave behind in references and renames: overrides, re-exports and `__all__`."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from jade_mcp.languages.python.hierarchy import Hierarchy, Member
from jade_mcp.semantics.links import NameLinks
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.texts import Spot

_EXPORT_LIST = re.compile(r"^__all__\b[^=(\n]*[=(]\s*[\[(]?(?:#[^\n]*|[^\])#])*", re.MULTILINE)


class PythonLinks(NameLinks):
    """Finds them in the text, and asks the server only where a name is defined."""

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(self.search.documents, self.search.deadline)

    @cached_property
    def _members(self) -> list[Member]:
        return self._hierarchy.overrides(self.search.place, self.search.name, self.search.files)

    def overrides(self) -> list[Spot]:
        return [member.place for member in self._members]

    def overridden_outside(self) -> str:
        return self._hierarchy.inherited_from_outside(self._members, self.search.name)

    def relatives_named(self, name: str, paths: Iterable[str]) -> list[Spot]:
        named = self._hierarchy.members(name, paths) if self._members else []
        return [member.place for member in self._hierarchy.related(self._members, named)]

    def is_own_alias(self, mention: Mention, ours: set[Spot]) -> bool:
        """As in `X as X`."""
        name, text = self.search.name, self.search.documents.texts.get(mention.path)
        assert text
        gap = len(f"{name} as ")
        return any(
            Spot(mention.path, other) in ours and text.text.startswith(f"{name} as {name}", min(other, mention.offset))
            for other in (mention.offset - gap, mention.offset + gap)
        )

    def rival_imports(self, mentions: Iterable[Mention]) -> list[Mention]:
        """As when a top-level declaration is the fallback for a failed import."""
        search, texts = self.search, self.search.documents.texts
        if search.is_member or not texts.declared_at(search.place):
            return []
        outline = texts.outline(search.place.path)

        def binds(mention: Mention) -> bool:
            line = max((each.line for each in outline.imports if each.line <= mention.line), default=0)
            bound = (local for each in outline.imports if each.line == line for _, local in each.names)
            nested = any(each.start <= mention.offset < each.end for each in outline.declarations)
            return search.name in bound and not nested

        return [each for each in mentions if each.path == search.place.path and binds(each)]

    def exports(self, renamed: set[Spot], staying: Sequence[Mention]) -> list[Mention]:
        """The entries of `__all__` in the modules where the name is the renamed one."""
        search, name, found = self.search, self.search.name, []
        if search.is_member:
            return []
        edited, contested = {place.path for place in renamed}, {each.path for each in staying}
        for each in (each for each in search.mentions if each.region == "string" and each.place not in renamed):
            text = search.documents.texts.get(each.path)
            assert text
            listed = any(match.start() < each.offset < match.end() for match in _EXPORT_LIST.finditer(text.text))
            if listed and {text.text[each.offset - 1], text.text[each.offset + len(name)]} <= {"'", '"'}:
                imported = {local for statement in text.outline.imports for _, local in statement.names}
                by_import = name in imported and each.path in edited - contested
                by_star = "*" in imported and name not in imported and not staying
                if each.path == search.place.path or by_import or by_star:
                    found.append(each)
        return found
