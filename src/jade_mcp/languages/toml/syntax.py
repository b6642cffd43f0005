"""TOML: tables and keys are its declarations."""

import re
from collections.abc import Iterator

from jade_mcp.syntax.language import Language, SyntaxChecker
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, unquoted, words
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import printable


def _keyed(node: Node) -> Iterator[Found]:
    keys = list(descendants(node.named_children[0], "bare_key", "quoted_key")) if node.named_children else []
    if keys:
        *owners, name = keys
        kind, members = ("key", []) if node.type == "pair" else ("table", [node])
        yield Found(name, kind, members=members, label=unquoted(name), owner=".".join(map(unquoted, owners)))


def _problems(path: str, text: str) -> list[SyntaxProblem] | None:
    import tomllib  # slow to load

    try:
        tomllib.loads(printable(text))
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        return [SyntaxProblem(int(line[1]) if line else line_number(text, len(text.rstrip())), message)]
    except (RecursionError, ValueError):
        return None
    return []


LANGUAGE = Language(
    "toml",
    (".toml",),
    file_names=("Pipfile",),
    checker=SyntaxChecker("TOML syntax", _problems),
    roles=(("config", r"\.toml$"),),
    grammar=Grammar("tree_sitter_toml", declarations=dict.fromkeys(words("pair table table_array_element"), _keyed)),
)
