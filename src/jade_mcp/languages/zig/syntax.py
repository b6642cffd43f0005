"""Zig, from the language pack."""

from collections.abc import Iterator

from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, unquoted, words


def _declaration(node: Node) -> Iterator[Found]:
    before = node.prev_sibling
    first = before if before and before.type == "pub" else None
    if name := pick(node, "FnProto/function"):
        yield Found(name, "function", pick(node, "Block"), first=first)
    elif name := pick(node, "VarDecl/variable_type_function"):
        if members := pick(node, "VarDecl/ErrorUnionExpr/SuffixExpr/ContainerDecl"):
            yield Found(
                name, "enum" if pick(members, "ContainerDeclType/enum") else "struct", members=[members], first=first
            )
        else:
            yield Found(name, "constant" if pick(node, "VarDecl/const") else "variable", first=first)


def _field(node: Node) -> Iterator[Found]:
    if name := pick(node, "field_member|ErrorUnionExpr/SuffixExpr/IDENTIFIER"):
        yield Found(name, "field")


def _test(node: Node) -> Iterator[Found]:
    if name := pick(node, "STRINGLITERALSINGLE|IDENTIFIER"):
        yield Found(name, "function", pick(node, "Block"), label=f"test {unquoted(name)}")


LANGUAGE = Language(
    "zig",
    (".zig",),
    grammar=Grammar(
        "zig",
        "",
        declarations={"Decl": _declaration, "ContainerField": _field, "TestDecl": _test},
        comments=words("line_comment doc_comment"),
        strings=words("STRINGLITERALSINGLE CHAR_LITERAL"),
        nested_hint=rb"fn\s",
        public=lambda name, head, parent_kind: head.startswith("pub") or not head,
    ),
    patterns=PatternRules(
        contexts=(("", "const x = …;\n"), ("", "fn f() void { … }\n"), ("", "fn f() void { …; }\n"), ("", "…\n"))
    ),
)
