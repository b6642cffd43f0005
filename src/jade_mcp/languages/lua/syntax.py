"""Lua, from the language pack."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, text_of


def _split(path: Node) -> tuple[Node, str]:
    """`a.b:c` is `c` in `a.b`."""
    return pick(path, "field|method") or path, text_of(path.child_by_field_name("table"))


def _function(node: Node) -> Iterator[Found]:
    if path := pick(node, "name"):
        name, owner = _split(path)
        yield Found(name, "method" if pick(path, "method") else "function", pick(node, "body"), owner=owner)


def _valued(target: Node, value: Node | None) -> Found:
    name, owner = _split(target)
    if value and value.type == "function_definition":
        return Found(name, "function", pick(value, "body"), owner=owner)
    members = [value] if value and value.type == "table_constructor" else []
    return Found(name, rules.variable_kind(name), members=members, owner=owner)


def _assignment(node: Node) -> Iterator[Found]:
    assignment = pick(node, "assignment_statement") or node
    values = of_type(assignment, "expression_list")
    for target in of_type(pick(assignment, "variable_list"), "identifier", "dot_index_expression"):
        single = len(assignment.children[0].named_children) == 1
        yield _valued(target, pick(values[0], "value") if values and single else None)


def _field(node: Node) -> Iterator[Found]:
    name = node.child_by_field_name("name")
    if name and name.type == "identifier" and (found := _valued(name, pick(node, "value"))).kind == "function":
        yield found


LANGUAGE = Language(
    "lua",
    (".lua",),
    interpreters=("lua", "luajit"),
    grammar=Grammar(
        "lua",
        "",
        declarations={
            "function_declaration": _function,
            "variable_declaration": _assignment,
            "assignment_statement": _assignment,
            "field": _field,
        },
        nested_hint=rb"function",
        public=lambda name, head, parent_kind: not head.startswith("local"),
    ),
    patterns=PatternRules(contexts=(("", "…\n"), ("", "x = …\n"))),
)
