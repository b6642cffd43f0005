"""Markdown: a section runs from its heading to the next one of the same level or higher."""

import re
from collections.abc import Iterator

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, text_of

_OPENING = re.compile(r"(?:^\ufeff?|[\r\n])((?:[ \t>]++|(?:[-+*]|\d{1,9}[.)])(?=\s))++)")


def _blocks(root: Node) -> Iterator[Node]:
    """The grammar's own sections ignore underlined headings, so they are flattened and drawn afresh."""
    for node in root.named_children:
        yield from _blocks(node) if node.type == "section" else [node]


def _level(heading: Node) -> int:
    marker = heading.children[0] if heading.type == "atx_heading" else pick(heading, "setext_h1_underline")
    return int(re.sub(r"\D", "", marker.type)) if marker else 2


def _sections(root: Node) -> Iterator[tuple[Node, Found, int]]:
    blocks = list(_blocks(root))
    unfinished: list[tuple[Node, Node, str]] = []
    for index, block in enumerate([*blocks, None]):
        if block and block.type not in ("atx_heading", "setext_heading"):
            continue
        while unfinished and (block is None or _level(unfinished[-1][0]) >= _level(block)):
            heading, name, title = unfinished.pop()
            parent = unfinished[-1][2] if unfinished else ""
            yield heading, Found(name, "section", label=title, owner=parent, last=blocks[index - 1]), len(unfinished)
        if block:
            name = pick(block, "heading_content") or block
            unfinished.append((block, name, " ".join(re.sub(r" +#+\s*$", "", text_of(name)).split())))


def _block_levels(text: str) -> int:
    """A quote takes at least one column and a list item two."""
    openings = set(_OPENING.findall(text))
    return max(((len(each.expandtabs(4)) + each.count(">") + 1) // 2 for each in openings), default=0)


# Any text is valid Markdown.
LANGUAGE = Language(
    "markdown",
    (".md", ".markdown"),
    formatters=(PRETTIER,),
    roles=(("docs", r"\.(?:mdx?|markdown)$"),),
    grammar=Grammar("tree_sitter_markdown", sections=_sections, nesting=_block_levels, judges_syntax=False),
    patterns=PatternRules("## $TITLE"),
)
