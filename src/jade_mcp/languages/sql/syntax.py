"""SQL: what a CREATE statement makes is a declaration."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, present, unquoted, words


def _created(kind: str) -> rules.Rule:
    def rule(node: Node) -> Iterator[Found]:
        reference = pick(node, "object_reference")
        if name := pick(node, "column") if kind == "index" else pick(reference, "name"):
            schema = "" if kind == "index" else unquoted(pick(reference, "schema"))
            columns = present(pick(node, "column_definitions"))
            yield Found(name, kind, pick(node, "function_body"), columns, label=unquoted(name), owner=schema)

    return rule


def _column(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        yield Found(name, "field", label=unquoted(name))


LANGUAGE = Language(
    "sql",
    (".sql",),
    grammar=Grammar(
        "tree_sitter_sql",
        declarations={
            **{f"create_{kind}": _created(kind) for kind in words("table view index function trigger type sequence")},
            "create_materialized_view": _created("view"),
            "create_procedure": _created("function"),
            "column_definition": _column,
        },
        groups=words("transaction block"),
        wrappers=words("statement"),
        comments=words("comment marginalia"),
        strings=words("literal"),
        judges_syntax=False,  # one grammar cannot know every dialect
    ),
)
