"""Questions about ast-grep's trees. Its offsets count characters."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from jade_mcp.workspace.positions import Span

_UNPARSEABLE = re.compile("[\0\ud800-\udfff]")
_STRING = re.compile("string|heredoc|text_block|scalar")
# Stands for a line break inside a string, after which no indentation may change.
FROZEN = "\udbff"


def tree(text: str, language: str) -> SgNode:
    return SgRoot(_UNPARSEABLE.sub("\u00ff", text.replace(FROZEN, "\n")), language).root()


def span(node: SgNode) -> Span:
    where = node.range()
    return Span(where.start.index, where.end.index)


def is_comment(node: SgNode) -> bool:
    return "comment" in node.kind()


def is_string(node: SgNode) -> bool:
    return node.is_named() and bool(_STRING.search(node.kind())) and "concat" not in node.kind()


def walk(root: SgNode) -> Iterator[SgNode]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children())


def faults(root: SgNode) -> list[SgNode]:
    """What the grammar could not place, and the empty nodes that stand for what it missed."""
    return [*root.find_all(kind="ERROR"), *filter(_is_missing, walk(root))]


def _is_missing(node: SgNode) -> bool:
    return node.is_leaf() and not node.text() and node.parent() is not None and not is_string(node)


def around(root: SgNode, where: Span) -> SgNode:
    """The innermost node that holds all of `where`."""
    node = root
    while inner := next((it for it in node.children() if _holds(span(it), where)), None):
        node = inner
    return node


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def frozen(text: str, node: SgNode) -> str:
    """The node's part of `text`, with the line breaks inside its strings frozen."""
    start, end = span(node)
    parts, pending = [], [node]
    while pending:
        each = pending.pop()
        first, last = span(each)
        if text.find("\n", first, last) < 0:
            continue
        if is_string(each):
            parts += [text[start:first], text[first:last].replace("\n", FROZEN)]
            start = last
        else:
            pending += reversed(each.children())
    return "".join(parts) + text[start:end]
