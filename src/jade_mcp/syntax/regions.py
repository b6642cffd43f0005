"""Whether a place in a text is code, a comment or a string."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal

from jade_mcp.syntax.embedding import within
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.syntax.rules import descendants
from jade_mcp.workspace.positions import Span

Region = Literal["code", "comment", "string"]


def regions_at(path: str, text: str, offsets: Sequence[int]) -> list[Region]:
    """One answer for each character offset. An interpolation is code, and so is all text that no grammar reads.

    The markup and the prose around embedded code count as comments.
    """
    parsed = parse(path, text)
    if isinstance(parsed, str):
        return ["code"] * len(offsets)
    ordered = sorted(set(offsets))
    sizes = (parsed.size(start, end) for start, end in pairwise([0, *ordered]))
    regions = {offset: _region(parsed, byte) for offset, byte in zip(ordered, accumulate(sizes), strict=True)}
    if inner := parsed.embedded:
        regions |= {offset: "comment" for offset in ordered if not within(inner.blocks, offset)}
        regions |= {offset: "code" for offset in ordered if within(inner.loose, offset)}
    return [regions[offset] for offset in offsets]


def _region(parsed: Parsed, byte: int) -> Region:
    grammar = parsed.grammar
    token = parsed.root.descendant_for_byte_range(byte, byte + 1)
    region: Region = "code"
    node = parsed.root
    while token and node != token and (child := node.child_with_descendant(token)):
        node = child
        if node.type in grammar.comments:
            return "comment"
        if node.is_named and node.type in grammar.strings:
            region = "string"
        elif node.type in grammar.interpolations:
            region = "code"
    return region


def spans_of(kind: Literal["comment", "string"], path: str, text: str) -> list[Span]:
    """Whole comments or string literals, in order."""
    parsed = parse(path, text)
    if isinstance(parsed, str):
        return []
    types = parsed.grammar.comments if kind == "comment" else parsed.grammar.strings
    return [parsed.span(node) for node in descendants(parsed.root, *types)]
