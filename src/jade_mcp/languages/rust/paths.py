"""The paths in a Rust file that lead through a given module, and their new spelling once it has moved."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jade_mcp.editing.relocation import Relocation, Remark
from jade_mcp.index.imports.model import ImportTarget
from jade_mcp.languages.rust.imports import RustResolver
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.regions import regions_at
from jade_mcp.syntax.rules import Node, pick, text_of

_LEAD = re.compile(r"(?:\b\w+::)*$")
_LEAD_WINDOW = 200


class Shift(NamedTuple):
    """A module's file, and its names below the crate's root before and after."""

    file: str
    old: list[str]
    new: list[str]
    new_parent: str = ""  # the file that gets its `mod` line, if that is another one


class PathEdits:
    """Works on the text, so that it also reaches macros, examples in comments and code that is switched off."""

    def __init__(self, move: Relocation, resolver: RustResolver, shift: Shift, path: str, parsed: Parsed) -> None:
        self._move, self._resolver, self._shift, self._path, self._parsed = move, resolver, shift, path, parsed
        self._stays_in_parent = shift.old[:-1] == shift.new[:-1]

    def follow_module(self) -> None:
        shift, text, name = self._shift, self._parsed.text, self._shift.old[-1]
        imports = self._move.before.outline(self._path).imports
        binding = next((each for each in imports if (name, name) in each.names and each.kind != "mod"), None)
        is_bound = bool(binding and self._leads_there([*binding.module.split("::"), name]))
        globs = [each.module.split("::") for each in imports if ("*", "*") in each.names]
        keeps_name = bool(binding and binding.kind == "export") or bool(re.search(rf"\b{shift.new[-1]}\b", text))
        is_new_parent = self._path == shift.new_parent
        keeps_name |= is_new_parent
        for start, end, node in self._words(name):
            lead = _LEAD.search(text, max(0, start - _LEAD_WINDOW), start)
            assert lead
            written, outer = [*lead[0].split("::")[:-1], name], _list_prefix(node)
            goes_on, in_use = text.startswith("::", end), any(_around(node, "use_declaration"))
            if not (goes_on or in_use) or text.endswith("::", 0, lead.start()):
                continue
            if not outer and len(written) == 1 and binding and binding.module != name:
                if is_bound and not keeps_name:
                    self._move.replace(self._path, start, end, shift.new[-1])
            elif self._leads_there(self._from_top([*outer, *written], node)) or (
                written == [name] and not outer and any(self._leads_there([*each, name]) for each in globs)
            ):
                is_leaf = not goes_on and not re.match(r"\s+as\b", text[end : end + 20])
                alias = f" as {name}" if is_leaf and keeps_name and name != shift.new[-1] else ""
                if is_leaf and is_new_parent and not alias and not _depth(node):
                    self._drop_import(lead.start(), end, node)
                else:
                    self._respell(lead.start(), end, outer, written, alias)

    def _drop_import(self, start: int, end: int, node: Node) -> None:
        """Its `mod` line binds the name now."""
        if not _list_prefix(node):
            start, end = self._parsed.span(next(_around(node, "use_declaration")))
        rest = re.match(r"(?:\s*, *|\r?\n)?", self._parsed.text[end : end + _LEAD_WINDOW])
        assert rest
        self._move.replace(self._path, start, end + rest.end(), "")

    def follow_parent(self) -> None:
        """In the moved file itself, `super` and `pub(super)` would come to mean its new parent."""
        parent = "::".join(["crate", *self._shift.old[:-1]])
        for start, end, node in self._words("super"):
            lead, depth = _LEAD.search(self._parsed.text, max(0, start - _LEAD_WINDOW), start), _depth(node)
            assert lead
            if any(_around(node, "visibility_modifier")):
                self._move.replace(self._path, start, end, "super" if depth else "crate")
            elif lead[0].count("super") == depth and not _list_prefix(node):
                further = re.match(r"(?:::super\b)*", self._parsed.text[end : end + _LEAD_WINDOW])
                assert further
                above = parent.rsplit("::", further[0].count("super"))[0]
                self._move.replace(self._path, lead.start(), end + further.end(), above)

    def _respell(self, start: int, end: int, outer: list[str], written: list[str], alias: str) -> None:
        shift, first = self._shift, [*outer, *written][0]
        is_outside = first not in ("crate", "self", "super") and len([*outer, *written]) > len(shift.old)
        shared = len(shift.old) - len(written)
        if self._stays_in_parent:
            names = [*written[:-1], shift.new[-1]]
        elif not outer:
            names = [first if is_outside else "crate", *shift.new]
        elif shift.new[:shared] == shift.old[:shared] and len(shift.new) > shared:
            names = shift.new[shared:]
        else:
            self._move.broken.append(Remark(self._path, start, f"this list cannot hold {'::'.join(shift.new)}"))
            return
        if not self._move.is_understood(self._path, start):
            self._move.replace(self._path, start, end, "::".join(names) + alias)

    def _words(self, word: str) -> Iterator[tuple[int, int, Node]]:
        parsed = self._parsed
        matches = list(re.finditer(rf"(?<![\w.]){word}\b", parsed.text))
        regions = regions_at(self._path, parsed.text, [each.start() for each in matches])
        for match, region in zip(matches, regions, strict=True):
            byte = parsed.size(0, match.start())
            node = parsed.root.descendant_for_byte_range(byte, byte + 1)
            if node and (region == "code" or (region == "comment" and word != "super")):
                yield *match.span(), node

    def _from_top(self, names: list[str], node: Node) -> list[str]:
        """A path that is written inside inline modules, as the top of the file would write it."""
        depth = _depth(node)
        if not depth or names[0] not in ("self", "super"):
            return names
        return ["self", *names[depth:]] if names[:depth] == ["super"] * depth else []

    def _leads_there(self, names: list[str]) -> bool:
        found = self._resolver.resolve(self._path, Import("::".join(names), kind="use"), "") if names else None
        return found == [ImportTarget(self._shift.file, "")]


def _around(node: Node, kind: str) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        if node.type == kind:
            yield node


def _depth(node: Node) -> int:
    return sum(1 for each in _around(node, "declaration_list") if each.parent and each.parent.type == "mod_item")


def _list_prefix(node: Node) -> list[str]:
    """The `a::b` of `use a::{b::{node}}`."""
    prefixes = [text_of(pick(each.parent, "path")) for each in _around(node, "use_list")]
    return re.findall(r"\w+", " ".join(reversed(prefixes)))
