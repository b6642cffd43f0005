"""Reads a bracketed list from a tree, and writes it anew in the layout that it had."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node
from jade_mcp.workspace.positions import Span, line_start

_INDENT = "    "
# Whether a comma follows the last item. One that is `needed` is so only if the bracket is on a later line.
LastComma = Literal["as it was", "needed", "forbidden"]


class ListCell(NamedTuple):
    """What stands between two commas, without its comments."""

    span: Span
    nodes: Sequence[Node]


class CommaList(NamedTuple):
    """`inside` lies between the brackets. A lone parameter may have none."""

    inside: Span
    cells: Sequence[ListCell]
    comments: Sequence[Span] = ()
    has_brackets: bool = True


class ListItem(NamedTuple):
    """One item of a new list. It takes along the comments of the old `cell`."""

    text: str
    cell: int | None = None


@dataclass
class Code:
    """A tree of a file, or of a piece of one that was parsed `shift` characters before its place."""

    parsed: Parsed
    shift: int = 0

    def span(self, node: Node) -> Span:
        start, end = self.parsed.span(node)
        return Span(start + self.shift, end + self.shift)

    def node_at(self, offset: int) -> Node | None:
        byte = self.parsed.size(0, offset - self.shift)
        return self.parsed.root.descendant_for_byte_range(byte, byte + 1)

    def listed(self, node: Node | None, groups: Sequence[str] = ()) -> CommaList | None:
        """The list between the node's own parentheses. Children of the types in `groups` may hold commas of it."""
        children = node.children if node and not node.has_error else []
        types = [child.type for child in children]
        if "(" not in types or types[-1] != ")":
            return None
        opening, pieces, comments = types.index("("), [list[Node]()], []
        for child in children[opening + 1 : -1]:
            for part in child.children if child.type in groups else [child]:
                if part.type in self.parsed.grammar.comments:
                    start, end = self.parsed.span(part)
                    comments.append(Span(start + self.shift, start + self.shift + self._width(start, end)))
                elif part.type == ",":
                    pieces.append([])
                elif not part.is_extra:
                    pieces[-1].append(part)
        cells = [ListCell(Span(self.span(it[0]).start, self.span(it[-1]).end), it) for it in pieces if it]
        return CommaList(Span(self.span(children[opening]).end, self.span(children[-1]).start), cells, comments)

    def _width(self, start: int, end: int) -> int:
        """Some grammars count the line's ending as part of a comment."""
        return len(self.parsed.text[start:end].rstrip())


def relisted(
    text: str, old: CommaList, items: Sequence[ListItem], is_line_comment: Callable[[str], bool], last_comma: LastComma
) -> str:
    """The text to put in place of `old.inside`."""
    if not old.has_brackets:
        return f"({', '.join(item.text for item in items)})"
    if old.comments:
        return _with_comments(text, old, items, is_line_comment, last_comma)
    spans = [cell.span for cell in old.cells]
    return _in_the_old_gaps(text, old.inside, spans, [item.text for item in items], last_comma)


def _in_the_old_gaps(
    text: str, inside: Span, spans: Sequence[Span], items: Sequence[str], last_comma: LastComma
) -> str:
    if not spans or not items:
        return ", ".join(items)
    head, tail = text[inside.start : spans[0].start], text[spans[-1].end : inside.end]
    gaps = [text[first.end : second.start] for first, second in pairwise(spans)]
    if "\n" in head and all("\n" in gap for gap in gaps):
        further = f",\n{_indentation(text, spans[-1].start)}"
    else:
        further = gaps[-1] if gaps and all("\n" in gap for gap in gaps) else ", "
    joined = items[0]
    for number, item in enumerate(items[1:]):
        joined += (gaps[number] if number < len(gaps) else further) + item
    return head + joined + (tail.replace(",", "") if last_comma == "forbidden" else tail)


class _Remarks(NamedTuple):
    """A list's comments: on the line of its opening bracket, before and after each cell, and below the last."""

    opening: list[Span]
    before: list[list[Span]]
    after: list[list[Span]]
    closing: list[Span]


def _remarks(text: str, old: CommaList) -> _Remarks:
    found = _Remarks([], [[] for _ in old.cells], [[] for _ in old.cells], [])
    for comment in old.comments:
        if any(cell.span.start < comment.start < cell.span.end for cell in old.cells):
            continue
        passed = sum(cell.span.end <= comment.start for cell in old.cells)
        is_last = passed == len(old.cells)
        lead = text[old.cells[passed - 1].span.end if passed else old.inside.start : comment.start]
        rest = text[comment.end : old.inside.end if is_last else old.cells[passed].span.start]
        if "\n" not in lead and passed and ("\n" in rest or "," in rest or is_last):
            found.after[passed - 1].append(comment)
        elif "\n" not in lead and "\n" in rest:
            found.opening.append(comment)
        else:
            (found.closing if is_last else found.before[passed]).append(comment)
    return found


def _with_comments(
    text: str, old: CommaList, items: Sequence[ListItem], is_line_comment: Callable[[str], bool], last_comma: LastComma
) -> str:
    remarks = _remarks(text, old)

    def said(spans: Sequence[Span]) -> list[str]:
        return [text[start:end] for start, end in spans]

    def around(item: ListItem) -> tuple[list[str], list[str]]:
        return ([], []) if item.cell is None else (said(remarks.before[item.cell]), said(remarks.after[item.cell]))

    inside = text[slice(*old.inside)]
    if "\n" not in inside or not ("\n" in inside.partition(",")[0] or any(map(is_line_comment, said(old.comments)))):
        joined = ", ".join(" ".join([*around(item)[0], item.text, *around(item)[1]]) for item in items)
        return " ".join(filter(None, [*said(remarks.opening), joined, *said(remarks.closing)]))
    starts = [span.start for span in (*(cell.span for cell in old.cells), *old.comments)]
    outer = _indentation(text, old.inside.start)
    leading = (start for start in starts if not text[line_start(text, start) : start].strip())
    indent = next((_indentation(text, start) for start in leading), outer + _INDENT)
    end = max([*(cell.span.end for cell in old.cells[-1:]), old.inside.start])
    tail = "".join(text[at] for at in range(end, old.inside.end) if not any(a <= at < b for a, b in old.comments))
    ends_in_comment = remarks.closing or not items or around(items[-1])[1]
    closing = f"\n{_indentation(text, old.inside.end)}" if "\n" in tail else f"\n{outer}" if ends_in_comment else ""
    ends_in_comma = bool(closing) if last_comma == "needed" else last_comma == "as it was" and "," in tail
    lines = []
    for number, item in enumerate(items, 1):
        before = around(item)[0]
        comma = "," if number < len(items) or ends_in_comma else ""
        above = [each for each in before if is_line_comment(each) or "\n" in each]
        inline = [each for each in before if each not in above]
        lines += [*above, " ".join([*inline, item.text]) + comma + "".join(_spaced(text, remarks, item))]
    lines += said(remarks.closing)
    opening = "".join(_with_its_space(text, span) for span in remarks.opening)
    return opening + "".join(f"\n{indent}{line}" for line in lines) + closing


def _spaced(text: str, remarks: _Remarks, item: ListItem) -> list[str]:
    return [] if item.cell is None else [_with_its_space(text, span) for span in remarks.after[item.cell]]


def _with_its_space(text: str, comment: Span) -> str:
    before = text[line_start(text, comment.start) : comment.start]
    return before[len(before.rstrip()) :] + text[comment.start : comment.end]


def _indentation(text: str, offset: int) -> str:
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip())]
