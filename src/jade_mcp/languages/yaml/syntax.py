"""YAML: the keys of block mappings are its declarations."""

import re
from collections.abc import Iterator

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Language, SyntaxChecker
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, present, unquoted, words

_OPENING = re.compile(r"(?:^\ufeff?|[\r\n])([ \t]*+(?:[-?:](?:[ \t]++|(?=[\r\n])))*+)")


def _pair(node: Node) -> Iterator[Found]:
    if key := pick(node, "key"):
        yield Found(key, "key", members=present(pick(node, "value/block_mapping")), label=unquoted(key))


def _block_levels(text: str) -> int:
    """A column can hold one open mapping and one open sequence."""
    blocks: set[tuple[int, bool]] = set()
    for opening in set(_OPENING.findall(text)):
        blocks.update((column, mark == "-") for column, mark in enumerate(opening) if mark in "-?:")
        blocks.add((len(opening), False))
    return len(blocks)


LANGUAGE = Language(
    "yaml",
    (".yaml", ".yml"),
    formatters=(PRETTIER,),
    checker=SyntaxChecker("YAML syntax", f"{__package__}.syntax_check"),
    roles=(("config", r"\.ya?ml$"),),
    grammar=Grammar(
        "tree_sitter_yaml",
        declarations={"block_mapping_pair": _pair},
        groups=words("document block_node block_mapping"),
        # Indentation in a YAML scalar is relative to its key, so it must move with the key.
        strings=frozenset(),
        filler="{}",
        nesting=_block_levels,
    ),
)
