"""Which names of a Python file belong to the module: where they are bound, and where they are used."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from jade_mcp.editing.statements import NameUse
from jade_mcp.languages.python.bindings import ancestors
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, of_type, pick, present, text_of, words
from jade_mcp.workspace.positions import Span

# `quoted` is code that runs, in which a string is a type all the same, as in `List["Node"]`.
Mode = Literal["load", "store", "type", "quoted"]

_COMPREHENSIONS = words("list_comprehension set_comprehension dictionary_comprehension generator_expression")
_TARGET_FIELD = {"assignment": "left", "for_statement": "left", "for_in_clause": "left", "named_expression": "name"}
# The first two choices pass over a string inside the string.
_NAME_IN_TYPE = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.\\])([^\W\d]\w*)""")
_POSTPONED = re.compile(r"(?m)^from __future__ import .*\bannotations\b")
# These look annotations up while the program runs.
_READS_ANNOTATIONS = re.compile(r"\b(?:pydantic|fastapi|typer|msgspec|get_type_hints|singledispatch\w*|Mapped)\b")


@dataclass
class _Scope:
    kind: str
    parent: "_Scope | None" = None
    function: Node | None = None
    # Each name, with the byte from which it is bound.
    names: dict[str, int] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)

    def inner(self, kind: str, function: Node | None = None) -> "_Scope":
        return _Scope(kind, self, self.function or function)

    def hides(self, name: str, byte: int) -> bool:
        scope, is_near = self, True
        while scope.parent and name not in scope.shared:
            if name in scope.names and (scope.kind != "class" or (is_near and scope.names[name] <= byte)):
                return True
            scope, is_near = scope.parent, is_near and scope.kind in ("generic", "comprehension")
        return False


Step = tuple[Node, _Scope, Mode]


def _is_a_value(string: Node) -> bool:
    """As in `Literal["a"]`, or after the type in `Annotated[int, "a"]`."""
    holder = next((each for each in ancestors(string) if each.type in ("subscript", "generic_type")), None)
    if not holder:
        return False
    above = (holder.text or b"")[: string.start_byte - holder.start_byte]
    return bool(re.match(rb"(?:\w+\.)?(?:Literal\[|Annotated\[\s*\S)", above))


def may_be_a_key(use: NameUse) -> bool:
    """A string in brackets need not be a type, unless it is in an annotation."""
    return use.node.type == "string_content" and all(each.type != "type" for each in ancestors(use.node))


class ModuleNames:
    """`bound` has the nodes that bind each name at the top level, and `rebound` those that do so from a function."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self.postpones = bool(_POSTPONED.search(parsed.text))
        self.reads_annotations = bool(_READS_ANNOTATIONS.search(parsed.text))
        self.bound: defaultdict[str, list[Node]] = defaultdict(list)
        self.rebound: defaultdict[str, list[Node]] = defaultdict(list)
        self._seen: list[tuple[NameUse, _Scope]] = []
        pending: list[Step] = [(parsed.root, _Scope("module"), "load")]
        while pending:
            pending += reversed(list(self._visit(*pending.pop())))
        self.uses = sorted(
            (use for use, scope in self._seen if not scope.hides(use.name, use.node.start_byte)),
            key=lambda use: use.span,
        )

    def of(self, name: str) -> list[NameUse]:
        return [use for use in self.uses if use.name == name]

    def _visit(self, node: Node, scope: _Scope, mode: Mode) -> Iterable[Step]:
        kind, children = node.type, node.named_children
        reading: Mode = "load" if mode == "store" else mode
        if kind == "identifier":
            if mode == "store":
                self._bind(node, scope)
            else:
                self._use(text_of(node), self._parsed.span(node), node, scope, mode == "type" and self.postpones)
        elif kind in ("attribute", "member_type"):
            return [(children[0], scope, reading)]
        elif kind == "dotted_name":
            captures = len(children) == 1 and node.parent is not None and node.parent.type != "class_pattern"
            return [(children[0], scope, "store" if captures else "load")]
        elif kind in ("keyword_argument", "keyword_pattern"):
            return [(children[-1], scope, "quoted" if text_of(children[0]) == "bound" else mode)]
        elif kind in ("function_definition", "lambda", "class_definition"):
            return self._definition(node, scope)
        elif kind in ("import_statement", "import_from_statement", "future_import_statement"):
            for each in node.children_by_field_name("name"):
                self._bind(pick(each, "alias") or each.named_children[0], scope)
        elif kind == "global_statement":
            scope.shared |= set(map(text_of, children))
        elif kind == "string" and mode in ("type", "quoted") and not pick(node, "interpolation"):
            self._quoted_type(node, scope)
        elif kind != "nonlocal_statement":
            return self._parts(node, scope.inner("comprehension") if kind in _COMPREHENSIONS else scope, mode)
        return ()

    def _parts(self, node: Node, scope: _Scope, mode: Mode) -> Iterator[Step]:
        kind, children = node.type, node.named_children
        head = text_of(children[0]).rpartition(".")[2] if kind in ("subscript", "generic_type", "call") else ""
        target = pick(node, _TARGET_FIELD[kind]) if kind in _TARGET_FIELD else None
        for number, child in enumerate(children):
            if child == target or kind in ("as_pattern_target", "splat_pattern"):
                is_leaking = kind == "named_expression" and scope.kind == "comprehension"
                yield child, scope.parent if is_leaking and scope.parent else scope, "store"
            elif kind == "delete_statement" or (kind == "augmented_assignment" and not number):
                yield from ((child, scope, "store"), (child, scope, "load"))
            elif (
                kind == "type_alias_statement"
                and not number
                and (name := pick(child, "identifier|generic_type/identifier"))
            ):
                yield name, scope, "store"
            elif head == "cast" and number and (arguments := child.named_children):
                yield from ((each, scope, "load" if each != arguments[0] else "quoted") for each in arguments)
            elif head in ("Literal", "Annotated") or kind == "call":
                yield child, scope, "quoted" if head == "Annotated" and number == 1 and kind == "subscript" else "load"
            elif kind == "subscript" and mode in ("load", "store"):
                is_generic = head[:1].isupper() and not head.isupper()
                yield child, scope, "quoted" if is_generic or head in ("list", "dict", "tuple", "type") else "load"
            else:
                yield child, scope, "type" if (kind == "type" and mode != "load") or child.type == "type" else mode

    def _definition(self, node: Node, scope: _Scope) -> Iterator[Step]:
        yield from ((name, scope, "store") for name in present(node.child_by_field_name("name")))
        if generics := node.child_by_field_name("type_parameters"):
            scope = scope.inner("generic")
            scope.names |= {re.split(r"\W", text_of(each).lstrip("*"))[0]: 0 for each in generics.named_children}
            yield generics, scope, "type"
        inner = scope.inner("class") if node.type == "class_definition" else scope.inner("function", node)
        parameters = node.child_by_field_name("parameters")
        for each in parameters.named_children if parameters else ():
            has_parts = each.type in ("typed_parameter", "default_parameter", "typed_default_parameter")
            yield each.named_children[0] if has_parts else each, inner, "store"
            yield from ((part, scope, "type") for part in present(each.child_by_field_name("type")))
            yield from ((part, scope, "load") for part in present(each.child_by_field_name("value")))
        yield from ((part, scope, "type") for part in present(node.child_by_field_name("return_type")))
        yield from ((part, scope, "load") for part in present(node.child_by_field_name("superclasses")))
        yield from ((part, inner, "load") for part in present(node.child_by_field_name("body")))

    def _bind(self, node: Node, scope: _Scope) -> None:
        name = text_of(node)
        if not scope.parent:
            self.bound[name].append(node)
        elif name in scope.shared:
            self.rebound[name].append(node)
            self._use(name, self._parsed.span(node), node, scope, False)
        else:
            scope.names.setdefault(name, (node.parent or node).end_byte)

    def _use(self, name: str, span: Span, node: Node, scope: _Scope, is_type: bool) -> None:
        self._seen.append((NameUse(name, span, node, scope.function, is_type and not self.reads_annotations), scope))

    def _quoted_type(self, string: Node, scope: _Scope) -> None:
        for content in () if _is_a_value(string) else of_type(string, "string_content"):
            start = self._parsed.span(content).start
            for word in (each for each in _NAME_IN_TYPE.finditer(text_of(content)) if each[1]):
                self._use(word[0], Span(start + word.start(), start + word.end()), content, scope, True)
