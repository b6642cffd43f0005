"""JSON: the keys of objects are its declarations."""

from collections.abc import Iterator

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Language, SyntaxChecker
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, unquoted, words


def _pair(node: Node) -> Iterator[Found]:
    if key := pick(node, "key"):
        value = pick(node, "value")
        yield Found(key, "key", members=[value] if value and value.type == "object" else (), label=unquoted(key))


LANGUAGE = Language(
    "json",
    (".json", ".jsonc", ".webmanifest"),
    formatters=(PRETTIER,),
    file_names=(".babelrc", ".swcrc"),
    checker=SyntaxChecker("JSON syntax", f"{__package__}.syntax_check"),
    roles=(("config", r"\.json[c5]?$"),),
    grammar=Grammar("tree_sitter_json", declarations={"pair": _pair}, groups=words("object")),
)
