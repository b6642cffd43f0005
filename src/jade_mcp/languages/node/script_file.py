"""What one script imports and exports, in either module system, with the place of each name."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from jade_mcp.languages.node.scopes import ScriptNames
from jade_mcp.languages.node.specifiers import Specifier
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, descendants, of_type, pick, text_of, unquoted

Form = Literal["import", "export", "require", "await import"]
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")


class Taken(NamedTuple):
    """One name taken from a module. `name` is empty for the module itself, and `*` for all that it exports."""

    source: str
    name: str
    local: str
    form: Form = "import"
    is_type: bool = False


class Taking(NamedTuple):
    """Where a file takes a name."""

    what: Taken
    statement: Node
    node: Node
    specifier: Specifier


class Export(NamedTuple):
    """`node` is the statement or the list item that exports `local` as `name`."""

    name: str
    local: str
    node: Node


def exported_member(node: Node | None) -> str:
    """The `a` of `exports.a` or `module.exports.a`."""
    is_export = (
        node and node.type == "member_expression" and text_of(pick(node, "object")) in ("exports", "module.exports")
    )
    return text_of(pick(node, "property")) if is_export else ""


class ScriptFile:
    """One text of one file."""

    def __init__(self, path: str, parsed: Parsed) -> None:
        self.path, self.parsed = path, parsed
        self.is_typed = not path.endswith(_PLAIN)

    @cached_property
    def scope(self) -> ScriptNames:
        return ScriptNames(self.parsed, reads_comments=not self.is_typed)

    @cached_property
    def takings(self) -> list[Taking]:
        found = [each for statement in self.parsed.root.named_children for each in self._declared(statement)]
        for match in re.finditer(rb"\b(?:require|import)\s*\(", self.parsed.data):
            callee = self.parsed.root.named_descendant_for_byte_range(match.start(), match.start() + 1)
            found += self._called(callee.parent) if callee and callee.parent else ()
        return sorted(found, key=lambda each: each.node.start_byte)

    @cached_property
    def imports(self) -> list[Taking]:
        """Those that bind a name for the whole module."""
        return [
            each for each in self.takings if each.statement.parent == self.parsed.root and each.what.form != "export"
        ]

    def import_of(self, local: str) -> Taking | None:
        return next((each for each in self.imports if each.what.local == local), None)

    @cached_property
    def exports(self) -> list[Export]:
        """Of the file's own top-level names."""
        found = []
        for name, nodes in self.scope.bound.items():
            for statement in filter(lambda each: each.type == "export_statement", map(self.statement_of, nodes)):
                found.append(Export("default" if pick(statement, "default") else name, name, statement))
        for statement in self.parsed.root.named_children:
            if statement.type == "export_statement" and not statement.child_by_field_name("source"):
                for each in of_type(pick(statement, "export_clause"), "export_specifier"):
                    found.append(Export(unquoted(pick(each, "alias|name")), text_of(pick(each, "name")), each))
                if (value := statement.child_by_field_name("value")) and value.type == "identifier":
                    found.append(Export("default", text_of(value), statement))
            left, right = (pick(statement, f"assignment_expression/{side}") for side in ("left", "right"))
            if exported_member(left) and right and right.type == "identifier":
                found.append(Export(exported_member(left), text_of(right), statement))
        for each in self.exported_object.named_children if self.exported_object else ():
            value = each.child_by_field_name("value") or each
            if value.type in ("identifier", "shorthand_property_identifier"):
                found.append(Export(unquoted(pick(each, "key") or each), text_of(value), each))
        return found

    @cached_property
    def exported_whole(self) -> Node | None:
        """What is assigned to `module.exports`."""
        assignments = (pick(each, "assignment_expression") for each in self.parsed.root.named_children)
        return next(
            (pick(each, "right") for each in assignments if text_of(pick(each, "left")) == "module.exports"), None
        )

    @property
    def exported_object(self) -> Node | None:
        return self.exported_whole if self.exported_whole and self.exported_whole.type == "object" else None

    @property
    def system(self) -> Literal["import", "require", ""]:
        if of_type(self.parsed.root, "import_statement", "export_statement") or self.path.endswith((".mjs", ".mts")):
            return "import"
        is_common = self.path.endswith(".cjs") or any(map(self.scope.of, ("require", "module", "exports")))
        return "require" if is_common else ""

    def statement_of(self, node: Node) -> Node:
        while node.parent and node.parent != self.parsed.root:
            node = node.parent
        return node

    def is_only_a_type(self, name: str) -> bool:
        holders = [each.parent.type for each in self.scope.bound.get(name, ()) if each.parent]
        return bool(holders) and all(each in ("interface_declaration", "type_alias_declaration") for each in holders)

    def _specifier(self, string: Node) -> Specifier:
        return Specifier(self.parsed.span(string).start + 1, unquoted(string), False)

    def _declared(self, statement: Node) -> Iterator[Taking]:
        source = statement.child_by_field_name("source")
        if not source or statement.type not in ("import_statement", "export_statement"):
            return
        form: Form = "import" if statement.type == "import_statement" else "export"
        is_type = bool(re.match(r"\w+\s+type\s+(?!from\s*['\"])[\w${*]", text_of(statement)))

        def taking(node: Node, name: str, local: str) -> Taking:
            what = Taken(unquoted(source), name, local, form, is_type or bool(of_type(node, "type")))
            return Taking(what, statement, node, self._specifier(source))

        kinds = ("identifier", "import_specifier", "export_specifier", "namespace_import", "namespace_export")
        clause = pick(statement, "import_clause|export_clause|namespace_export")
        for node in descendants(clause, *kinds) if clause else ():
            if node.type == "identifier":
                yield taking(node, "default", text_of(node))
            elif node.type.startswith("namespace"):
                yield taking(node, "", text_of(node.children[-1]))
            else:
                yield taking(node, unquoted(pick(node, "name")), unquoted(pick(node, "alias|name")))
        if star := pick(statement, "*"):
            yield taking(star, "*", "*")

    def _called(self, call: Node) -> Iterator[Taking]:
        source = pick(call, "arguments/string")
        if call.type != "call_expression" or not source or not call.parent:
            return
        form: Form = "require" if text_of(pick(call, "function")) == "require" else "await import"
        value = call if form == "require" else call.parent if call.parent.type == "await_expression" else None
        member = ""
        if value and value.parent and value.parent.type == "member_expression":
            value, member = value.parent, text_of(pick(value.parent, "property"))
        declarator = value.parent if value else None
        if not (declarator and declarator.type == "variable_declarator" and declarator.parent):
            return
        pattern = declarator.children[0]
        names = [(declarator, member, pattern)] if pattern.type == "identifier" else []
        if pattern.type == "object_pattern" and not member:
            parts = [each for each in pattern.named_children if each.type != "comment"]
            names = [(each, unquoted(pick(each, "key") or each), pick(each, "value") or each) for each in parts]
        if all(local.type in ("identifier", "shorthand_property_identifier_pattern") for *_, local in names):
            for node, name, local in names:
                what = Taken(unquoted(source), name, text_of(local), form)
                yield Taking(what, declarator.parent, node, self._specifier(source))
