"""Finds the declarations in a tree by its language's rules, entering code only where a hint says it may pay."""

import re
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.syntax.extents import Extent, code_end, extent_of
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import UNLISTED, Found, Node
from jade_mcp.workspace.positions import Lines, Span

_TYPES = frozenset({"class", "struct", "interface", "trait", "enum", "impl", "object", "extension", "variant"})
# Inside code these are locals, of no interest to anyone outside it.
_VALUES = frozenset({"variable", "constant", "field", "property"})
# Each look at a node costs its depth, so a generated tower of brackets would take quadratic time.
_DEEPEST_STEP = 5 * limits.PARSE_NESTING
_DEEPEST_WRAPPING = 10
_SIGNATURE_CHARACTERS = 300
_VALUE_CHARACTERS = 120
_REMARK = re.compile(r"\s(?:#|//) [^\n]*\n")
_BRACKET_PADDING = re.compile(r"(?<=[(\[])\s*\n\s*|,?[ \t\r]*\n\s*(?=[)\]])")


class Site(NamedTuple):
    """A declaration with the detail that editing it takes."""

    declaration: Declaration
    extent: Extent
    node: Node  # what its rule matched
    statement: Node  # the same, with its wrappers
    found: Found
    companions: tuple[Found, ...]  # every name that the statement declares, this one included


class _Scope(NamedTuple):
    container: str = ""
    kind: str = ""
    depth: int = 0
    public: bool = True
    in_code: bool = False
    steps: int = 0  # down the tree


def sites_in(parsed: Parsed, lines: Lines, with_tests: bool = False) -> list[Site]:
    """In source order, each before those that it encloses."""
    return _Walk(parsed, lines, range(len(parsed.data)), with_tests).run()


def sites_named_in(parsed: Parsed, span: Span) -> list[Site]:
    """Only those whose name starts in the span, for the cost of walking down to it."""
    first = parsed.size(0, span.start)
    sites = _Walk(parsed, Lines(parsed.text), range(first, first + parsed.size(*span))).run()
    return [site for site in sites if span.start <= site.declaration.name_start < span.end]


class _Walk:
    def __init__(self, parsed: Parsed, lines: Lines, wanted_bytes: range, with_tests: bool = False) -> None:
        self._tests = parsed.grammar.tests if with_tests else {}
        self._wanted = wanted_bytes
        self._parsed = parsed
        self._lines = lines
        self._grammar = parsed.grammar
        self._hint = re.compile(self._grammar.nested_hint) if self._grammar.nested_hint else None
        self._exported = self._grammar.exported(parsed.root) if self._grammar.exported else lambda name: False
        self._sites: list[Site] = []
        # A stack of our own: trees nest deeper than calls may.
        self._pending: list[tuple[Node, _Scope]] = [(parsed.root, _Scope())]

    def run(self) -> list[Site]:
        for node, found, depth in self._grammar.sections(self._parsed.root) if self._grammar.sections else ():
            self._declare((found,), node, node, _Scope(depth=depth))
        while self._pending:
            parent, scope = self._pending.pop()
            if scope.depth >= limits.PARSE_NESTING or scope.steps > _DEEPEST_STEP:
                continue
            scope = scope._replace(steps=scope.steps + 1)
            open_to_all = scope.public
            for node in parent.named_children:
                if node.type in self._grammar.access_markers and node.text in (b"private", b"protected", b"public"):
                    scope = scope._replace(public=open_to_all and node.text != b"private")
                if node.end_byte < self._wanted.start or node.start_byte > self._wanted.stop:
                    continue
                if not scope.in_code or self._may_declare(node):
                    self._visit(node, node, scope)
        return sorted(self._sites, key=lambda site: (site.declaration.start, site.declaration.name_start))

    def _may_declare(self, node: Node) -> bool:
        return self._hint is not None and bool(self._hint.search(self._parsed.data, node.start_byte, node.end_byte))

    def _visit(self, node: Node, statement: Node, scope: _Scope, wraps: int = 0) -> None:
        grammar, node_type = self._grammar, node.type
        if (rule := self._tests.get(node_type)) and self._declare(tuple(rule(node)), node, statement, scope):
            return
        if (rule := grammar.declarations.get(node_type)) and self._declare(tuple(rule(node)), node, statement, scope):
            return
        if node_type in grammar.wrappers or (node_type in grammar.keyword_groups and not _parenthesised(node)):
            for child in node.named_children if wraps < _DEEPEST_WRAPPING else ():
                if child.type not in grammar.decorators:
                    self._visit(child, statement, scope, wraps + 1)
        elif node_type in grammar.groups or node_type in grammar.keyword_groups or node_type == "ERROR":
            self._pending.append((node, scope))
        elif node_type not in grammar.strings and self._may_declare(node):
            self._pending.append((node, scope._replace(in_code=True, public=False)))

    def _declare(self, companions: tuple[Found, ...], node: Node, statement: Node, scope: _Scope) -> bool:
        extent = None
        for found in companions:
            if found.kind == UNLISTED or (scope.in_code and found.kind in _VALUES):
                continue
            if found.name.start_byte == found.name.end_byte:
                continue
            # The `;` after an enum's last variant belongs to the members that follow.
            separators = b"," if found.kind == "variant" else b",;"
            extent = extent or extent_of(self._parsed, found.first or statement, found.last or statement, separators)
            declaration = self._declaration(found, extent, scope, shared=len(companions) > 1)
            self._sites.append(Site(declaration, extent, node, statement, found, companions))
            name = declaration.name if found.scope is None else found.scope
            inner = _Scope(
                _dotted(declaration.container, name),
                declaration.kind,
                scope.depth + 1,
                declaration.public,
                steps=scope.steps,
            )
            self._pending.extend((members, inner) for members in found.members)
            code = found.body or (None if found.members or found.kind not in _VALUES else found.part or node)
            if code and self._may_declare(code) and (found.body or len(companions) == 1):
                self._pending.append((code, inner._replace(in_code=True, public=False)))
        return extent is not None

    def _declaration(self, found: Found, extent: Extent, scope: _Scope, shared: bool) -> Declaration:
        parsed, number = self._parsed, self._lines.number
        name_span = parsed.span(found.name)
        name = found.label or parsed.text[name_span.start : name_span.end]
        kind = found.kind
        if scope.kind in _TYPES and not scope.in_code:
            kind = {"function": "method", "variable": "field"}.get(kind, kind)
        body = None
        if found.body:
            start = parsed.offset(found.body.start_byte)
            body = Span(start, max(start, min(parsed.offset(found.body.end_byte), extent.code.end)))
        head = parsed.text[extent.code.start : min(name_span.start, extent.code.start + _SIGNATURE_CHARACTERS)]
        owned = found.owner and not f".{scope.container}".endswith(f".{found.owner}")
        return Declaration(
            name=name,
            container=_dotted(scope.container, found.owner) if owned else scope.container,
            kind=kind,
            signature=self._signature(found, extent, name_span, shared),
            line=number(name_span.start),
            first_line=number(extent.start),
            last_line=number(extent.end - 1),
            start=extent.start,
            end=extent.end,
            name_start=name_span.start,
            body=body,
            depth=scope.depth,
            public=scope.public
            and (self._grammar.public(name, head, scope.kind) or (not scope.depth and self._exported(name))),
        )

    def _signature(self, found: Found, extent: Extent, name: Span, shared: bool) -> str:
        parsed = self._parsed
        start, end = extent.code
        opening, broken, _ = parsed.text[start : min(name.start, start + _VALUE_CHARACTERS)].partition("\n")
        if (
            shared
            and broken
            and not found.members
            and found.kind in _VALUES
            and opening.rstrip().endswith(("{", "[", "("))
        ):
            # One name of a pattern that takes several lines.
            return f"{opening.rstrip()} {parsed.text[name.start : name.end]}…"
        if shared and found.part and name.start - start > _VALUE_CHARACTERS // 2:
            start, end = parsed.span(found.part)
        inside = found.body or (found.members[0] if found.members else None)
        if inside and inside.start_byte >= found.name.end_byte:
            before = inside.prev_sibling
            while before and before.type in self._grammar.comments:
                before = before.prev_sibling
            end = parsed.offset(code_end(parsed, before) if before else inside.start_byte)
            # A body can open with a keyword, which belongs to the signature.
            if inside.child_count > 1 and (brace := inside.child(1)) and brace.type == "{":
                end = parsed.offset(brace.start_byte)
            return _one_line(parsed.text, start, max(end, name.end), _SIGNATURE_CHARACTERS).rstrip(" :={")
        if found.kind in ("function", "method", "constructor") and not found.last:
            return _one_line(parsed.text, start, end, _SIGNATURE_CHARACTERS).rstrip(";,")
        line_end = parsed.text.find("\n", name.end, min(end, name.end + _VALUE_CHARACTERS))
        if line_end >= 0:
            return _one_line(parsed.text, start, line_end, _VALUE_CHARACTERS).removesuffix("…") + "…"
        return _one_line(parsed.text, start, end, _VALUE_CHARACTERS).rstrip(";,")


def _one_line(text: str, start: int, end: int, limit: int) -> str:
    line = text[start : min(end, start + 10 * limit)]
    if "\n" in line:
        line = _BRACKET_PADDING.sub("", _REMARK.sub("\n", line))
    line = " ".join(line.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _parenthesised(node: Node) -> bool:
    return any(child.type == "(" or child.type.endswith("_list") for child in node.children)


def _dotted(container: str, name: str) -> str:
    return f"{container}.{name}" if container and name else container or name
