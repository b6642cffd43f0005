"""Questions about ast-grep's trees. Its offsets count characters."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from jade_mcp.workspace.positions import Span

_UNPARSEABLE = re.compile("[\0\ud800-\udfff]")
_STRING = re.compile("string|heredoc|text_block|scalar")
# Stands for a line break inside a string, after which no indentation may change.
FROZEN = "\udbff"
# A macro's arguments are bare tokens, of which a hole would take only one. After a language's name, this has its mark
# read as a letter, which makes the macro a call and its arguments expressions.
MACROS_AS_CALLS = "!"
MACRO_CALL = re.compile(r"(?<=[a-z0-9_])!(?=\()")


def tree(text: str, language: str) -> SgNode:
    text = _UNPARSEABLE.sub("\u00ff", disguised(text, language).replace(FROZEN, "\n"))
    return SgRoot(text, language.removesuffix(MACROS_AS_CALLS)).root()


def disguised(text: str, language: str) -> str:
    return MACRO_CALL.sub("\u01c3", text) if language.endswith(MACROS_AS_CALLS) else text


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
    return [*root.find_all(kind="ERROR"), *filter(_is_missing, root.find_all(regex="^$"))]


def _is_missing(node: SgNode) -> bool:
    return node.is_leaf() and node.parent() is not None and not is_string(node)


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
