"""Where a `.proto` file declares and imports things."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Grammar, Node, pick, unquoted


def _import(node: Node) -> Iterator[Import]:
    yield Import(unquoted(pick(node, "path")))


LANGUAGE = Language(
    "protobuf",
    (".proto",),
    grammar=Grammar(
        "proto",
        function="",  # the grammar comes from the language pack
        declarations={
            "message": rules.container("struct", name="message_name", members="message_body"),
            "field": rules.named("field", name="identifier"),
        },
        imports={"import": _import},
        import_hint=rb"import\s",
    ),
)
