"""What rust-analyzer leaves behind: macros' bodies, code under another `cfg`, and the examples in doc comments."""

import re
from collections.abc import Sequence

from jade_mcp.platform.paths import joined, parents
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.links import NameLinks
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.search import Sorting
from jade_mcp.semantics.texts import Spot

_QUALIFIER = re.compile(r"(\w+)\s*::$")
# The path of a name in a `use` list, as in `crate::{a, b, `.
_LIST_QUALIFIER = re.compile(r"(\w+)::\{(?:[\w\s:]+,)*$")
_DOC_LINE = re.compile(r"\s*//[/!]")
_FENCE = re.compile(r"(?m)^[ \t]*//[/!][ \t]*```(.*)")
_NOT_COMPILED = re.compile(r"\b(?:text|ignore|toml|json|sh|bash|console|plain|notrust)\b")
_CRATE_NAME = re.compile(r'(?m)^name\s*=\s*"([\w-]+)"')


class RustLinks(NameLinks):
    """Goes by how a match is written, which tells a path from a method call without any types."""

    spelt_out = r'#!?\[(?!cfg|doc).*=\s*"(?:\w+::)*NAME"|(?<!\{)\{NAME(?::[^}]*)?\}'
    conditional = r"\bcfg(?:_if!|\((?!test\)))"
    left_out = "code is inactive"

    @classmethod
    def may_use(cls, mention: Mention, name: str, text: str) -> bool:
        if not _DOC_LINE.match(mention.text):
            return super().may_use(mention, name, text)
        fences = _FENCE.findall(text, 0, mention.offset)
        is_compiled = len(fences) % 2 == 1 and not _NOT_COMPILED.search(fences[-1])
        before = text[text.rfind("\n", 0, mention.offset) + 1 : mention.offset].lstrip()[3:]
        return is_compiled and "//" not in before and before.count('"') % 2 == 0

    def overrides(self) -> list[Spot]:
        """The same item under another `cfg`."""
        ours, text = self.search.declaration, self.search.documents.texts.get(self.search.place.path)
        assert text
        same = [each for each in text.outline.declarations if ours and each.qualified == ours.qualified]
        guarded = [each for each in same if each.kind != "impl" and "#[cfg(" in text.text[each.start : each.name_start]]
        return [Spot(text.path, each.name_start) for each in guarded] if ours in guarded else []

    def cannot_be(self, mention: Mention) -> bool:
        ours, (before, after) = self.search.declaration, self.search.around(mention)
        if before.endswith("$") or not ours:
            return bool(ours)
        is_selected, is_called = before.endswith(".") and not before.endswith(".."), after.startswith(("(", "::<"))
        if not self._owner:
            return is_selected or (ours.kind == "function" and after.startswith("!") and not after.startswith("!="))
        if ours.kind == "field":
            return is_called or before.endswith("::")
        if ours.kind not in ("method", "function"):
            return is_selected
        if qualifier := _QUALIFIER.search(before):
            return qualifier[1] not in (self._owner, "Self") and not self._may_be_shared()
        if is_selected:
            return not is_called or not re.search(r"\bself\b", ours.signature)
        return not before.endswith(("fn", "::")) and "$" not in mention.text

    def sure_by_name(self, mentions: Sequence[Mention], sorting: Sorting) -> list[Mention]:
        twins, texts = self.overrides(), self.search.documents.texts
        code = [each for each in mentions if each.region != "string" and not self.cannot_be(each)]
        declared = (texts.declared_at(each.place) for each in code if each.place not in twins)
        if any(each and each.kind != "impl" for each in declared):
            return []
        sure = [each for each in code if each.place in twins or self._has_our_path(each)]
        if self._owner:
            return sure
        # A bare name is the symbol only in a file where it means nothing else.
        rest = [each for each in code if each not in sure]
        mixed = {each.path for each in rest if not self._is_bare(each)}
        mixed |= {each.path for each in sorting.other if not self.cannot_be(each)}
        unsure = {each.place for each in (*sorting.unknown, *sorting.other, *sorting.prose)} - {it.place for it in sure}
        in_scope = {each.path for each in self.search.mentions if each.place not in unsure}
        return sure + [each for each in rest if each.path in in_scope - mixed]

    def must_follow(self, mention: Mention, edited: set[str]) -> bool:
        return True

    @property
    def _owner(self) -> str:
        """The type or trait that the symbol is a member of. An inline module is none."""
        container = self.search.declaration.container.rpartition(".")[2] if self.search.declaration else ""
        return container if container[:1].isupper() else ""

    def _may_be_shared(self) -> bool:
        """Whether other types can have the very same member: a trait's, or that of a type with an alias."""
        ours, text = self.search.declaration, self.search.documents.texts.get(self.search.place.path)
        assert ours and text
        around = [each for each in text.outline.declarations if each.start <= ours.start < each.end]
        if any(each.kind == "trait" or " for " in each.signature for each in around if each != ours):
            return True
        alias = re.compile(rf"(?m)^(?:pub\S* )?type \w+.*= *(?:\w+::)*{self._owner}\b|\b{self._owner} as \w")
        return any(
            map(alias.search, self.search.documents.texts.of(self.search.index.files_with(self._owner)).values())
        )

    def _has_our_path(self, mention: Mention) -> bool:
        before = self.search.around(mention)[0]
        qualifier = _QUALIFIER.search(before) or _LIST_QUALIFIER.search(before)
        if not qualifier or self._owner:
            return bool(qualifier and qualifier[1] == self._owner and self._is_the_only(self._owner))
        home = self.search.place.path
        ours = ("crate", "self", "super", module_name(home), self._crate(home))
        return qualifier[1] in ours and self._is_the_only(self.search.name)

    def _is_the_only(self, name: str) -> bool:
        index = self.search.index
        named = (
            (path, each.container)
            for path in filter(self.search.documents.serves, index.declaring(name))
            for each in index.indexed(path).declarations
            if each.name == name and each.kind not in ("impl", "method", "field")
        )
        return len(set(named)) == 1

    def _is_bare(self, mention: Mention) -> bool:
        """Not the end of a path, nor what may be a field: `name: value`, or `name` alone between braces."""
        before, after = self.search.around(mention)
        is_key = after.startswith(":") and not after.startswith("::")
        is_listed = before.endswith(("{", ",")) and after.startswith(("}", ",")) and self.search.name.islower()
        return not (before.endswith("::") or is_key or is_listed)

    def _crate(self, path: str) -> str:
        manifests = (self.search.documents.texts.get(joined(up, "Cargo.toml")) for up in parents(path))
        manifest = next(filter(None, manifests), None)
        named = _CRATE_NAME.search(manifest.text) if manifest else None
        return named[1].replace("-", "_") if named else ""
