"""Which names of a script belong to the module: where they are bound, and where they are used."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from jade_mcp.editing.statements import NameUse
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, pick, text_of, words
from jade_mcp.workspace.positions import Span

Mode = Literal["load", "type", "bind", "hoist", "assign"]

_NAMES = words("identifier type_identifier shorthand_property_identifier shorthand_property_identifier_pattern")
_FUNCTIONS = words(
    "function_declaration generator_function_declaration function_expression generator_function arrow_function "
    "method_definition"
)
_DECLARATIONS = words(
    "function_declaration generator_function_declaration function_signature class_declaration "
    "abstract_class_declaration interface_declaration type_alias_declaration enum_declaration internal_module module"
)
_BLOCKS = words(
    "statement_block for_statement for_in_statement catch_clause switch_body class method_signature function_type "
    "abstract_method_signature call_signature construct_signature constructor_type conditional_type index_signature "
    "tuple_type"
)
_TYPES = words(
    "type_annotation type_arguments type_parameters type_query implements_clause interface_declaration "
    "type_alias_declaration nested_type_identifier function_signature"
)
# The field of each kind of node that declares names.
_BINDING_FIELD = {
    "required_parameter": "pattern|name",
    "optional_parameter": "pattern|name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "function_expression": "name",
    "generator_function": "name",
    "class": "name",
    "type_parameter": "name",
    "mapped_type_clause": "name",
    "index_signature": "name",
    "infer_type": "type_identifier",
    "variable_declarator": "name",
}
_ASSIGNED_FIELD = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
    "for_in_statement": "left",
}
_PATTERNS = words("object_pattern array_pattern rest_pattern pair_pattern assignment_pattern object_assignment_pattern")
_DOCUMENTED_TYPE = re.compile(r"@\w+\s+\{(?!@)(.*)\}")
_NAME_IN_TYPE = re.compile(r"""(?<![\w$.'"/-])(?!\d)[\w$]+(?![\w$]|\??:)""")


@dataclass
class _Scope:
    parent: "_Scope | None" = None
    function: Node | None = None
    is_function: bool = False
    values: set[str] = field(default_factory=set)
    types: set[str] = field(default_factory=set)

    def hides(self, use: NameUse) -> bool:
        scope, is_type = self, use.node.type in ("type_identifier", "comment")
        while scope.parent and use.name not in (scope.types if is_type else scope.values):
            scope = scope.parent
        return scope.parent is not None


Step = tuple[Node, _Scope, Mode]


class ScriptNames:
    """`bound` has the nodes that bind each name at the top level. With `reads_comments`, JSDoc's types count."""

    def __init__(self, parsed: Parsed, reads_comments: bool) -> None:
        self._parsed, self._reads_comments = parsed, reads_comments
        self.bound: defaultdict[str, list[Node]] = defaultdict(list)
        self._seen: list[tuple[NameUse, _Scope, Mode]] = []
        pending: list[Step] = [(parsed.root, _Scope(), "load")]
        while pending:
            pending += reversed(list(self._visit(*pending.pop())))
        free = [(use, mode) for use, scope, mode in self._seen if not scope.hides(use)]
        self.uses = [use for use, _ in free]
        self.assigned = [use for use, mode in free if mode == "assign"]

    def of(self, name: str) -> list[NameUse]:
        return [use for use in self.uses if use.name == name]

    def _visit(self, node: Node, scope: _Scope, mode: Mode) -> Iterable[Step]:
        kind = node.type
        if kind in _NAMES and mode in ("bind", "hoist"):
            while mode == "hoist" and scope.parent and not scope.is_function:
                scope = scope.parent
            self._bind(node, scope)
        elif kind in _NAMES:
            is_tag = node.parent and node.parent.type.startswith("jsx_") and node.parent.type != "jsx_expression"
            if not (is_tag and text_of(node)[:1].islower()):
                self._use(
                    text_of(node), self._parsed.span(node), node, scope, "type" if kind == "type_identifier" else mode
                )
        elif kind == "comment":
            self._documented(node, scope)
        elif kind == "import_statement":
            return [(each, scope, "bind") for each in node.named_children if each.type.startswith("import_")]
        elif kind in ("import_specifier", "export_specifier", "nested_type_identifier", "nested_identifier"):
            name = pick(node, "alias|name") if kind == "import_specifier" else node.named_children[0]
            return [(name or node, scope, "type" if kind == "nested_type_identifier" else mode)]
        elif not (kind == "export_statement" and node.child_by_field_name("source")):
            return self._parts(node, scope, mode)
        return ()

    def _parts(self, node: Node, outer: _Scope, mode: Mode) -> Iterator[Step]:
        kind, scope = node.type, outer
        if kind in _FUNCTIONS:
            scope = _Scope(outer, outer.function or node, is_function=True)
        elif kind in _BLOCKS or kind in _DECLARATIONS:
            scope = _Scope(outer, outer.function, is_function=kind.endswith("module"))
        elif kind in ("jsx_element", "jsx_self_closing_element"):
            start = self._parsed.span(node).start
            self._use("React", Span(start, start), node, scope, "load")
        declared = node.child_by_field_name("name") if kind in _DECLARATIONS else None
        bound = pick(node, _BINDING_FIELD[kind]) if kind in _BINDING_FIELD else None
        assigned = pick(node, _ASSIGNED_FIELD[kind]) if kind in _ASSIGNED_FIELD else None
        reading: Mode = "type" if kind in _TYPES or mode == "type" else "load"
        for child in node.named_children:
            if child == declared:
                yield child, outer, "bind"
            elif child == bound or kind == "formal_parameters" or (child == assigned and pick(node, "kind")):
                yield child, scope, "hoist" if node.parent and node.parent.type == "variable_declaration" else "bind"
            elif child == assigned:
                yield child, scope, "assign"
            elif kind in _PATTERNS or kind.startswith(("import_", "named_imports", "namespace_import")):
                is_read = child in (node.child_by_field_name("right"), node.child_by_field_name("key"))
                yield child, scope, "load" if is_read else mode
            else:
                yield child, scope, reading

    def _bind(self, node: Node, scope: _Scope) -> None:
        name, holder = text_of(node), node.parent.type if node.parent else ""
        if not scope.parent:
            self.bound[name].append(node)
        if node.type == "type_identifier" or holder in ("enum_declaration", "class_declaration"):
            scope.types.add(name)
        if node.type != "type_identifier" or "class" in holder:
            scope.values.add(name)

    def _use(self, name: str, span: Span, node: Node, scope: _Scope, mode: Mode) -> None:
        self._seen.append((NameUse(name, span, node, scope.function, mode == "type"), scope, mode))

    def _documented(self, comment: Node, scope: _Scope) -> None:
        text, start = text_of(comment), self._parsed.span(comment).start
        for written in _DOCUMENTED_TYPE.finditer(text) if self._reads_comments and text.startswith("/**") else ():
            for word in _NAME_IN_TYPE.finditer(text, *written.span(1)):
                self._use(word[0], Span(start + word.start(), start + word.end()), comment, scope, "type")
