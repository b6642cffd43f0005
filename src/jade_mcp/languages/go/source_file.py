"""One Go file: its package-level names and their uses, and the editing of its imports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import NameUse, lines_at, paragraph_at, removal, whole_lines, with_comments
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, descendants, of_type, pick, text_of, unquoted, words
from jade_mcp.workspace.positions import Span

_SCOPES = words(
    "function_declaration method_declaration func_literal function_type method_elem block if_statement for_statement "
    "expression_switch_statement type_switch_statement expression_case type_case default_case communication_case"
)
_NAMED = words(
    "function_declaration var_spec const_spec type_spec type_alias parameter_declaration "
    "variadic_parameter_declaration type_parameter_declaration"
)
_ASSIGNING = {
    "short_var_declaration": "left",
    "range_clause": "left",
    "receive_statement": "left",
    "type_switch_statement": "alias",
}


class ImportSpec(NamedTuple):
    """One import. `alias` is empty if it has none."""

    path: str
    alias: str
    node: Node


@dataclass
class _Scope:
    parent: "_Scope | None" = None
    # Each name, with the byte from which it is declared.
    names: dict[str, int] = field(default_factory=dict)

    def hides(self, node: Node) -> bool:
        scope = self
        while scope.parent and scope.names.get(text_of(node), node.end_byte) >= node.end_byte:
            scope = scope.parent
        return scope.parent is not None


def usual_name(path: str) -> str:
    """What the package at an import path is most likely called."""
    last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
    return re.sub(r"^go-|[.-]go$", "", last).replace("-", "")


def is_standard(path: str) -> bool:
    return "." not in path.partition("/")[0]


class GoFile:
    """`bound` has the nodes that declare each package-level name, and `uses` the names that no function declares."""

    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        self.package = text_of(pick(parsed.root, "package_clause/package_identifier"))
        self.bound: defaultdict[str, list[Node]] = defaultdict(list)
        self._seen: list[tuple[Node, _Scope]] = []
        top = _Scope()
        pending = [
            (each, top)
            for each in reversed(parsed.root.named_children)
            if each.type not in ("package_clause", "import_declaration")
        ]
        while pending:
            pending += reversed(list(self._visit(*pending.pop())))
        self.uses = [
            NameUse(text_of(node), parsed.span(node), node) for node, scope in self._seen if not scope.hides(node)
        ]

    def of(self, name: str) -> list[NameUse]:
        return [use for use in self.uses if use.name == name]

    def member(self, use: NameUse) -> Node | None:
        """The `B` after a use of `a` in `a.B`."""
        holder = use.node.parent
        return (
            holder.named_children[-1] if holder and holder.type in ("selector_expression", "qualified_type") else None
        )

    @cached_property
    def imports(self) -> list[ImportSpec]:
        specs = (
            spec
            for each in of_type(self.parsed.root, "import_declaration")
            for spec in descendants(each, "import_spec")
        )
        return [
            ImportSpec(unquoted(pick(each, "path")), text_of(each.child_by_field_name("name")), each) for each in specs
        ]

    @cached_property
    def methods(self) -> dict[str, Node]:
        """By `Type.Name`."""
        found = {}
        for each in of_type(self.parsed.root, "method_declaration"):
            owner = next(descendants(pick(each, "receiver") or each, "type_identifier"), None)
            found[f"{text_of(owner)}.{text_of(pick(each, 'name'))}"] = each
        return found

    def with_import(self, path: str, alias: str) -> Splice:
        parsed, text, line = self.parsed, self.parsed.text, f'{alias} "{path}"'.strip()
        usable = [each for each in self.imports if each.path != "C"]
        if not usable:
            above = of_type(parsed.root, "package_clause", "import_declaration")[-1]
            return paragraph_at(text, whole_lines(parsed, above).end, f"import {line}", 1, 1)
        akin = [each for each in usable if is_standard(each.path) == is_standard(path)]
        earlier = [each for each in akin if each.path < path] if akin or is_standard(path) else usable
        beside = earlier[-1] if earlier else (akin or usable)[0]
        gap = "" if akin else "\n"
        if beside.node.parent and "\n" not in text_of(beside.node.parent):
            lines = [f"\t{text_of(beside.node)}\n", gap, f"\t{line}\n"]
            whole = beside.node.parent if beside.node.parent.type == "import_spec_list" else beside.node
            return Splice(*parsed.span(whole), f"(\n{''.join(lines if earlier else reversed(lines))})")
        start, end = whole_lines(parsed, beside.node)
        return lines_at(text, end, f"{gap}\t{line}") if earlier else lines_at(text, start, f"\t{line}{gap}")

    def without_import(self, spec: ImportSpec) -> Splice:
        holder, node = spec.node.parent, spec.node
        if holder and len(of_type(holder, "import_spec")) == 1:
            node = holder if holder.type == "import_declaration" else holder.parent or holder
        return removal(
            self.parsed, self.parsed.text, Span(self.parsed.span(node).start, with_comments(self.parsed, node).end)
        )

    def _visit(self, node: Node, outer: _Scope) -> Iterator[tuple[Node, _Scope]]:
        kind = node.type
        if kind in ("identifier", "type_identifier", "package_identifier"):
            self._seen.append((node, outer))
            return
        scope = _Scope(outer) if kind in _SCOPES or kind == "type_spec" else outer
        declared = node.children_by_field_name("name") if kind in _NAMED else []
        for name in (each for each in declared if each.is_named):
            if outer.parent:
                outer.names.setdefault(
                    text_of(name),
                    node.end_byte
                    if kind in ("var_spec", "const_spec") or ("param" in kind and "type_" not in kind)
                    else 0,
                )
            else:
                self.bound[text_of(name)].append(name)
        if kind in _ASSIGNING and (left := node.child_by_field_name(_ASSIGNING[kind])) and pick(node, ":="):
            declared, since = [left], (pick(node, "right|value") or node).end_byte
            scope.names |= {text_of(each): since for each in left.named_children if text_of(each) not in scope.names}
        elif kind == "method_declaration" and (
            generic := next(descendants(pick(node, "receiver") or node, "type_arguments"), None)
        ):
            scope.names |= {text_of(each): 0 for each in generic.named_children}
        elif kind == "qualified_type":
            declared = node.named_children[1:]
        elif (
            kind == "keyed_element"
            and node.named_children[0].named_children[0].type == "identifier"
            and not _has_values_as_keys(node)
        ):
            declared = node.named_children[:1]
        yield from ((child, scope) for child in node.named_children if child not in declared)


def _has_values_as_keys(element: Node) -> bool:
    literal = element.parent.parent if element.parent else None
    kind = literal.child_by_field_name("type") if literal else None
    return bool(kind and kind.type in ("map_type", "array_type", "slice_type", "implicit_length_array_type"))
