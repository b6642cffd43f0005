"""Takes whole statements and list items out of a text, and puts them in, leaving the blank lines as a person would."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.symbol_deletion import with_leftover_space
from jade_mcp.syntax.extents import code_end
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node
from jade_mcp.workspace.positions import Span, indentation, line_start, next_line_start

_LICENCE = re.compile(r"(?i)copyright|licen[cs]e")
_ABOUT_THE_FILE = re.compile(r"#!|coding[:=]|@ts-(?:no)?check|@flow|@jsx|@file|@module|<reference |-disable\b(?!-)")


class NameUse(NamedTuple):
    """A use of a name that no inner scope declares.

    `function` is the outermost one around it, whose call it waits for. `is_type` if it is not looked up at run time.
    """

    name: str
    span: Span
    node: Node
    function: Node | None = None
    is_type: bool = False

    def inside(self, spans: Sequence[Span]) -> bool:
        return any(start <= self.span.start < end for start, end in spans)


def with_comments(parsed: Parsed, statement: Node) -> Span:
    """The statement, with the comments right above it and the one that ends its last line."""
    text, comments = parsed.text, parsed.grammar.comments
    start, end = parsed.span(statement).start, parsed.offset(code_end(parsed, statement))
    while first := line_start(text, start):
        last = parsed.size(0, len(text[: first - 1].rstrip(" \t")))
        node = parsed.root.descendant_for_byte_range(max(last - 1, 0), last)
        if text[first:start].strip() or not node or node.type not in comments:
            break
        above = parsed.span(node)
        lead, comment = text[line_start(text, above.start) : above.start], text[slice(*above)]
        opens_file = not text[: above.start].strip()
        if lead != text[first:start] or (opens_file and _LICENCE.search(comment)) or _ABOUT_THE_FILE.search(comment):
            break
        start = above.start
    after = statement.next_sibling
    if after and after.type in comments and "\n" not in text[end : parsed.span(after).start]:
        end = parsed.span(after).end
    # Comments that are indented under its last statement are part of its body.
    rest = re.match(r"[^\n]*(?:\n+[ \t]+\S[^\n]*)*", text[end : max(end, parsed.span(statement).end)])
    return Span(start, end + (rest.end() if rest else 0))


def removal(parsed: Parsed, text: str, span: Span) -> Splice:
    return Splice(*with_leftover_space(parsed, text, span), "")


def whole_lines(parsed: Parsed, statement: Node) -> Span:
    """From the start of the comments above a statement to the start of the line after it."""
    start, end = with_comments(parsed, statement)
    return Span(line_start(parsed.text, start), next_line_start(parsed.text, end))


def margin_of(parsed: Parsed, node: Node) -> str:
    start = parsed.span(node).start
    return indentation(parsed.text[line_start(parsed.text, start) : start])


def lines_at(text: str, at: int, lines: str) -> Splice:
    """`at` is the start of a line, or the end of the text."""
    return Splice(at, at, f"{lines}\n" if not at or text[at - 1] == "\n" else f"\n{lines}\n")


def paragraph_at(text: str, at: int, lines: str, above: int, below: int) -> Splice:
    """Like `lines_at`, with so many blank lines on each side that has text."""
    start = len(text[:at].rstrip())
    rest = text[at:].lstrip()
    end = line_start(text, len(text) - len(rest)) if rest else len(text)
    lead, trail = "".ljust(above + 1, "\n") if start else "", "".ljust(below + 1, "\n") if rest else "\n"
    return Splice(start, end, lead + lines + trail)


def without_item(parsed: Parsed, item: Node) -> Splice:
    """Takes an item and its comma out of a list. One with a line of its own takes the line along."""
    text, (start, end) = parsed.text, parsed.span(item)
    first, last = line_start(text, start), next_line_start(text, end)
    if not text[first:start].strip() and re.fullmatch(r"\s*,?\s*(?:(?:#|//).*\s*)?", text[end:last]):
        is_continued = text[:first].endswith("\\\n")
        if not is_continued:
            return Splice(first, last, "")
    if after := re.compile(r"\s*,[ \t]*").match(text, end):
        return Splice(len(text[:start].rstrip(" ")) if text.startswith("\n", after.end()) else start, after.end(), "")
    before = re.search(r",[\s\\]*\Z", text[:start])
    return Splice(before.start() if before else start, end, "")


def with_item(parsed: Parsed, items: Sequence[Node], new: str, place: int) -> Splice:
    """Puts an item before the one at `place` in a list that is not empty, or else after the last."""
    text, neighbour = parsed.text, items[min(place, len(items) - 1)]
    start, end = parsed.span(neighbour)
    lead, rest = text[line_start(text, start) : start], text[end : next_line_start(text, end)]
    has_own_line = (
        not lead.strip()
        and re.fullmatch(r",?\s*(?:(?:#|//).*\s*)?", rest)
        and "\\" not in text[: start - len(lead)][-2:]
    )
    separator = f",\n{lead}" if has_own_line else ", "
    if place < len(items):
        return Splice(start, start, new + separator)
    if has_own_line and rest.startswith(","):
        return lines_at(text, end + len(rest), f"{lead}{new},")
    return Splice(end, end, separator + new)


def licence_of(parsed: Parsed) -> str:
    """The comment that opens a file, with a blank line after it, if it is a licence."""
    end = 0
    for node in parsed.root.children:
        if node.type not in parsed.grammar.comments or "\n\n" in parsed.text[end : parsed.span(node).start]:
            break
        end = parsed.span(node).end
    notice = re.sub(r"\A#!.*\n", "", parsed.text[:end])
    return f"{notice}\n\n" if _LICENCE.search(notice) and parsed.text.startswith("\n\n", end) else ""
