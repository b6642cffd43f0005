"""TOML: tables and keys are its declarations."""

from collections.abc import Iterator

from jade_mcp.syntax.language import Language, SyntaxChecker
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, unquoted, words


def _keyed(node: Node) -> Iterator[Found]:
    keys = list(descendants(node.named_children[0], "bare_key", "quoted_key")) if node.named_children else []
    if keys:
        *owners, name = keys
        kind, members = ("key", []) if node.type == "pair" else ("table", [node])
        yield Found(name, kind, members=members, label=unquoted(name), owner=".".join(map(unquoted, owners)))


LANGUAGE = Language(
    "toml",
    (".toml",),
    file_names=("Pipfile",),
    checker=SyntaxChecker("TOML syntax", f"{__package__}.syntax_check"),
    roles=(("config", r"\.toml$"),),
    grammar=Grammar("tree_sitter_toml", declarations=dict.fromkeys(words("pair table table_array_element"), _keyed)),
)
