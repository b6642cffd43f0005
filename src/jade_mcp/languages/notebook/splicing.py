"""Changes cells in a notebook's JSON text. All else keeps its bytes, and what is new is written in the file's style."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from jade_mcp.workspace.positions import split_lines

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_WRITTEN_LINE = re.compile(r"(?:[^\\]|\\[^n])*+\\n|.+", re.DOTALL)
_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)\\u(?!00[0-7])")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Item(NamedTuple):
    key: str
    start: int  # of the value
    end: int


class _Style(NamedTuple):
    newline: str  # empty for a file on one line
    step: str
    separators: tuple[str, str]
    only_ascii: bool

    def margin(self, depth: int) -> str:
        return self.newline + self.step * depth

    def dumped(self, value: object, depth: int) -> str:
        indent = self.step if self.newline else None
        text = json.dumps(
            value, ensure_ascii=self.only_ascii, indent=indent, separators=self.separators, sort_keys=True
        )
        return _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text).replace("\n", self.margin(depth))


def with_cells(stored: str, plan: Sequence[tuple[int, str | None] | dict[str, Any]]) -> str:
    """Each cell of `plan` is a new one, or the number of an old one with its new source, if it has one."""
    style = _style(stored)
    listed = _member(stored, stored.index("{"), "cells")
    cells = _items(stored, listed.start)
    written = []
    for each in plan:
        if isinstance(each, dict):
            written.append(style.dumped(each, 2))
            continue
        _, start, end = cells[each[0]]
        if each[1] is None:
            written.append(stored[start:end])
        else:
            source = _member(stored, start, "source")
            written.append(
                stored[start : source.start] + _source(stored, source, each[1], style) + stored[source.end : end]
            )
    return stored[: listed.start] + _list(stored, listed, written, style, 1) + stored[listed.end :]


def source_offset(stored: str, cell: int, line: int) -> int:
    """Where the entry that holds this line of a cell's source starts. Both count from 0."""
    cells = _items(stored, _member(stored, stored.index("{"), "cells").start)
    source = _member(stored, cells[cell].start, "source")
    at = source.start
    for _, at, end in _items(stored, source.start) if stored[source.start] == "[" else ():
        line -= _meaning(stored[at + 1 : end - 1]).count("\n")
        if line < 0:
            break
    return at


def _source(stored: str, old: _Item, source: str, style: _Style) -> str:
    """One string or a list of lines, as it was. An entry or a line that stays keeps its spelling."""
    is_list = stored[old.start] == "["
    entries = [stored[start + 1 : end - 1] for _, start, end in (_items(stored, old.start) if is_list else [old])]
    spell = _speller(entries, style)
    if not is_list:
        return f'"{"".join(map(spell, split_lines(source)))}"'
    head: list[str] = []
    tail: list[str] = []
    # Some writers put several lines in one entry.
    while entries and (text := _meaning(entries[0])).endswith("\n") and source.startswith(text):
        head.append(entries.pop(0))
        source = source[len(text) :]
    while entries and (text := _meaning(entries[-1])) and f"\n{source}".endswith(f"\n{text}"):
        tail.insert(0, entries.pop())
        source = source[: -len(text)]
    return _list(stored, old, [f'"{each}"' for each in (*head, *map(spell, split_lines(source)), *tail)], style, 3)


def _speller(entries: Sequence[str], style: _Style) -> Callable[[str], str]:
    lines = {_meaning(line): line for entry in entries for line in _WRITTEN_LINE.findall(entry)}
    escapes = {_meaning(escape): escape for entry in entries for escape in _ESCAPE.findall(entry)}
    return lambda line: lines.get(line) or "".join(escapes.get(each) or style.dumped(each, 0)[1:-1] for each in line)


def _meaning(written: str) -> str:
    return str(json.loads(f'"{written}"'))


def _list(stored: str, old: _Item, values: Sequence[str], style: _Style, depth: int) -> str:
    """`values` with the spacing of the `old` list."""
    items = _items(stored, old.start)
    if not values:
        return "[]" if items else stored[old.start : old.end]
    opening, closing = f"[{style.margin(depth + 1)}", f"{style.margin(depth)}]"
    if items:
        opening, closing = stored[old.start : items[0].start], stored[items[-1].end : old.end]
    gaps = [stored[first.end : second.start] for first, second in pairwise(items)]
    usual = gaps[-1] if gaps else f",{opening[1:]}" if "\n" in opening else style.separators[0]
    gaps += [usual] * len(values)
    return opening + "".join(value + gap for value, gap in zip(values[:-1], gaps, strict=False)) + values[-1] + closing


def _style(stored: str) -> _Style:
    first = re.search(r'\{(?:[ \t]*(\r?\n)\s*?([ \t]*)|\s*)"[^"]*"(\s*:[ \t]*)', stored)
    assert first
    newline, step, colon = first[1] or "", first[2] or "", first[3]
    comma = "," if newline or colon == ":" else ", "
    return _Style(newline, step, (comma, colon), stored.isascii() and bool(_ESCAPED_NON_ASCII.search(stored)))


def _member(stored: str, opening: int, key: str) -> _Item:
    """Of a key that is repeated, the last counts."""
    return {item.key: item for item in _items(stored, opening)}[key]


def _items(stored: str, opening: int) -> list[_Item]:
    """The members of the object, or the entries of the list, that opens there."""
    items, at = [], _past_gap(stored, opening + 1)
    while stored[at] not in "]}":
        key, at = _DECODER.raw_decode(stored, at) if stored[opening] == "{" else ("", at)
        start = _past_gap(stored, at)
        items.append(_Item(key, start, _DECODER.raw_decode(stored, start)[1]))
        at = _past_gap(stored, items[-1].end)
    return items


def _past_gap(stored: str, offset: int) -> int:
    gap = _GAP.match(stored, offset)
    return gap.end() if gap else offset
