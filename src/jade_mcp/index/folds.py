"""Text with parts of it hidden. Each hidden part leaves a mark, such as `⋯ 12-30`, with the lines to read it by."""

from collections.abc import Iterable, Iterator, Set
from itertools import groupby
from typing import NamedTuple

from jade_mcp.errors import first_few
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.workspace.positions import Lines, indentation
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown

_CODE = frozenset({"function", "method", "constructor", "macro", "test"})
# What these hold is their interface.
_SHAPES = frozenset({"class", "struct", "interface", "trait", "enum", "type", "union", "record", "protocol", "table"})
_LONGEST_VALUE_LINES = 3
_SIGNATURE_CHARACTERS = 100
_NAMES_IN_A_MARK = 16
# Hiding less than this would save no more than the mark costs.
_WORTH_FOLDING = 30
_LONGEST_LONE_LINE = 120


class Folded(NamedTuple):
    """Lines in which each of `folds`, a first and a last line, has become a mark on a line of its own."""

    text: str
    folds: list[tuple[int, int]]
    remark: str = ""


def line_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def is_code(declaration: Declaration) -> bool:
    return declaration.kind in _CODE


def outermost(declarations: Iterable[Declaration], first: int, last: int) -> list[Declaration]:
    """Those that lie within the lines, and share no line with an earlier one."""
    found: list[Declaration] = []
    for each in declarations:
        if first <= each.first_line and each.last_line <= last:
            found.append(each)
            first = each.last_line + 1
    return found


def fold(lines: Lines, outline: Outline, wanted: range, kept: Set[int], room: int = 0) -> Folded:
    """Fold what is not `kept`: to signatures if they fit in `room` characters, and else to names."""
    runs = [(shown, list(run)) for shown, run in groupby(wanted, kept.__contains__)]
    hidden = {run[0]: outermost(outline.declarations, run[0], run[-1]) for shown, run in runs if not shown}
    signatures = sum(len(_signature(each)) for inside in hidden.values() for each in inside) <= room
    rows, folds = [], []
    for shown, run in runs:
        inside = hidden.get(run[0], [])
        stretches = (
            _by_declaration(lines, run[0], run[-1], inside) if signatures else [(run[0], run[-1], _names(inside))]
        )
        for first, last, title in stretches:
            text = lines.slice(first, last)
            if shown or len(text.strip()) < (_LONGEST_LONE_LINE if first == last else len(title) + _WORTH_FOLDING):
                rows.append(text)
            else:
                margin = indentation(text.lstrip("\r\n"))
                rows.append(f"{margin}⋯ {line_range(first, last)} {title}".rstrip() + "\n")
                folds.append((first, last))
    return Folded(as_shown("".join(rows)), folds)


def _names(declarations: list[Declaration]) -> str:
    """Those that say the most about a stretch: the outermost, and of these the ones with a body."""
    depth = min((each.depth for each in declarations), default=0)
    outer = [each for each in declarations if each.depth == depth]
    telling = [each for each in outer if is_code(each) or each.kind in _SHAPES] or outer
    return first_few(list(dict.fromkeys(each.name for each in telling)), _NAMES_IN_A_MARK)


def _signature(declaration: Declaration) -> str:
    text = " ".join(declaration.signature.split())
    text = text if declaration.name in text else f"{declaration.name} {text}".strip()
    return text if len(text) <= _SIGNATURE_CHARACTERS else f"{text[:_SIGNATURE_CHARACTERS]}…"


def _by_declaration(lines: Lines, first: int, last: int, inside: list[Declaration]) -> Iterator[tuple[int, int, str]]:
    """The lines as stretches, each with the signature of what it holds. Blank lines go with a declaration."""
    for each in inside:
        if lines.slice(first, each.first_line - 1).strip():
            yield first, each.first_line - 1, ""
            first = each.first_line
        end = each.last_line
        while end < last and not lines.line(end + 1).strip():
            end += 1
        yield first, end, _signature(each)
        first = end + 1
    if first <= last:
        yield first, last, ""


def skeleton(source: Source, outline: Outline, first: int, last: int) -> str:
    """Lines `first` to `last`, with `⋯ 12-30` where a body on those lines was."""
    text, (reached, end) = source.text, source.lines.span(first, last)
    parts = []
    following: list[Declaration | None] = [*outline.declarations[1:], None]
    for declaration, after in zip(outline.declarations, following, strict=False):
        if not declaration.body or not _is_hidden(declaration, after):
            continue
        start, stop = max(declaration.body.start, reached), min(declaration.body.end, end)
        if start >= stop or not (body := text[start:stop]).strip():
            continue
        top = source.lines.number(stop - len(body.lstrip()))
        stop = start + len(body.rstrip())
        bottom = source.lines.number(stop - 1)
        parts.append(f"{text[reached:start].rstrip()} ⋯ {line_range(top, bottom)}")
        reached = stop
    return as_shown("".join(parts) + text[reached:end])


def _is_hidden(declaration: Declaration, after: Declaration | None) -> bool:
    if is_code(declaration):
        return True
    if declaration.kind in _SHAPES or (after and after.depth > declaration.depth):
        return False
    return declaration.last_line - declaration.line >= _LONGEST_VALUE_LINES
