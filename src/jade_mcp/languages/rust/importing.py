"""Which names of a Rust file to ask the server about. Only `cargo check` reports them, and only for saved files."""

import re
from collections.abc import Iterator, Sequence
from posixpath import dirname

from jade_mcp.editing.import_rules import ImportChoice, ImportRules
from jade_mcp.editing.statements import NameUse, removal, without_item
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.syntax.rules import Node, descendants, of_type, pick, text_of
from jade_mcp.workspace.positions import Span

_PRIMITIVE = re.compile(r"[iuf](?:\d+|size)|str|char|bool|Self|_")
_PATHS = ("scoped_identifier", "scoped_type_identifier")


class RustImporter(ImportRules):
    """Goes by the text, so that code under a `cfg` that is off still counts as a use."""

    languages = ("rust",)
    finds_missing = False
    used_unnamed = r"\btrait\b"

    def unbound(self) -> dict[str, list[NameUse]]:
        return {}

    def candidates(self, name: str, uses: Sequence[NameUse]) -> Iterator[ImportChoice]:
        return iter(())

    def unused(self) -> dict[str, int]:
        return {}

    def suspects(self, text: str) -> list[Span]:
        parsed, firsts = self.sketch.parsed(self.path, text), dict[tuple[bool, str], Span]()
        for node in descendants(parsed.root, "identifier", "type_identifier", "field_identifier", "use_declaration"):
            if _may_need_an_import(node) and not _PRIMITIVE.fullmatch(text_of(node)):
                firsts.setdefault((node.type == "field_identifier", text_of(node)), parsed.span(node))
        # A method comes last, since its trait is known only once its receiver's type is.
        return [firsts[each] for each in sorted(firsts, key=lambda key: key[0])]

    def unnamed(self) -> dict[str, int]:
        parsed = self.sketch.parsed(self.path)
        return {
            name: parsed.span(item).end - len(name)
            for name, item in self._items().items()
            if len(word_pattern(name).findall(parsed.text)) == 1 and not self._may_be_taken(name)
        }

    def _may_be_taken(self, name: str) -> bool:
        """A module below this one sees its private imports, and so does a macro that is called here."""
        has_children = re.search(r"\bmod \w+\s*;|\binclude!", self.sketch.text(self.path))
        others = {path: self.sketch.text(path) for path in self.sketch.holding(name) if path != self.path}
        return any(
            "macro_rules!" in text or (has_children and is_under(path, dirname(self.path)))
            for path, text in others.items()
        )

    def _items(self) -> dict[str, Node]:
        """What the private `use` declarations at the top level bind, unless an attribute governs them."""
        found = {}
        for use in of_type(self.sketch.parsed(self.path).root, "use_declaration"):
            above = use.prev_named_sibling
            while above and above.is_extra:
                above = above.prev_named_sibling
            if not of_type(use, "visibility_modifier") and not (above and above.type == "attribute_item"):
                for item in descendants(use, "identifier", "scoped_identifier", "use_as_clause", "use_wildcard"):
                    name = text_of(pick(item, "alias|name") or item)
                    is_a_prefix = item.parent and item.parent.type == "scoped_use_list"
                    if item.type != "use_wildcard" and not is_a_prefix and name != "_":
                        found[name] = item
        return found

    def drop(self, names: Sequence[str]) -> None:
        for name in names:
            parsed, node = self.sketch.parsed(self.path), self._items()[name]
            while (holder := node.parent) and node.type != "use_declaration":
                if holder.type == "use_list" and sum(not each.is_extra for each in holder.named_children) > 1:
                    break
                node = holder
            is_whole = node.type == "use_declaration"
            change = removal(parsed, parsed.text, parsed.span(node)) if is_whole else without_item(parsed, node)
            self.sketch.edit(self.path, [change])


def _may_need_an_import(node: Node) -> bool:
    """A type, a constant, the head of a path, or what is called."""
    if not (holder := node.parent) or node.type == "use_declaration":
        return False
    if node.type == "field_identifier":
        return holder.parent is not None and pick(holder.parent, "function") == holder
    if holder.type in _PATHS:
        return pick(holder, "path") == node
    return node == pick(holder, "function|macro") or node.type == "type_identifier" or text_of(node)[0].isupper()


IMPORTER = RustImporter
