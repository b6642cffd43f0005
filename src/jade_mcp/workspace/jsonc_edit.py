"""Changes one value in valid JSON with comments, as a splice that keeps the comments and the layout around it."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jade_mcp.workspace import jsonc
from jade_mcp.workspace.positions import indentation, line_start

# The way down to a value: a name for each object, and a position for each list.
Keys = Sequence[str | int]
_LINE_TAIL = re.compile(r"(?:[ \t]|/\*.*?\*/)*(?://[^\r\n]*)?(?=\r?\n)")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    opening: int
    items: list[_Item]
    closing: int

    def find(self, key: str | int) -> _Item | None:
        return next((item for item in reversed(self.items) if item.key == key), None)


def put(text: str, keys: Keys, value: Any, spread: bool = False) -> str:
    """All the keys but the last exist already. A position past a list's end appends.

    With `spread`, an object is written one member to a line.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    if not jsonc.plain(text).strip():
        empty = "[]" if isinstance(keys[0], int) else "{}"
        text = f"{text.rstrip()}{newline}{empty}{newline}".lstrip()
    top, parent = _container_at(text, ()), _container_at(text, keys[:-1])
    step = (top.items and _indent_at(text, top.items[-1].start)) or "  "

    def written(value: Any, indent: str) -> str:
        if not (spread and isinstance(value, dict)):
            return json.dumps(value, ensure_ascii=False)
        members = (f"{newline}{indent}{step}{_label(key)}{written(each, indent + step)}" for key, each in value.items())
        return f"{{{','.join(members)}{newline}{indent}}}"

    if old := parent.find(keys[-1]):
        return text[: old.value_start] + written(value, _indent_at(text, old.start)) + text[old.end :]

    outer, last = _indent_at(text, parent.opening), parent.items[-1] if parent.items else None
    indent = _indent_at(text, last.start) if last and "\n" in text[parent.opening : last.start] else outer + step
    entry = _label(keys[-1]) + written(value, indent)
    if last is None:
        at, comma = parent.opening + 1, ""
    elif last.comma is None:
        at, comma = last.end, ","
    else:
        at, comma, entry = last.comma + 1, "", entry + ","
    # A comment at the end of the previous line stays on that line.
    if tail := _LINE_TAIL.match(text, at, parent.closing):
        return f"{text[:at]}{comma}{tail[0]}{newline}{indent}{entry}{text[tail.end() :]}"
    if last and len(keys) > 1 and not spread:
        return f"{text[:at]}{comma} {entry}{text[at:]}"
    return f"{text[:at]}{comma}{newline}{indent}{entry}{newline}{outer}{text[at:]}"


def remove(text: str, keys: Keys) -> str:
    parent = _container_at(text, keys[:-1])
    item = parent.find(keys[-1])
    if item is None:
        return text
    before, after = text[: item.start], text[item.end :]
    if item.comma is not None:
        after = text[item.end : item.comma] + text[item.comma + 1 :]
    elif len(parent.items) > 1 and (comma := parent.items[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    alone_on_line = re.match(r"[ \t]*\r?\n", after) and not before[line_start(before, len(before)) :].strip()
    joined = before.rstrip(" \t") + (after.partition("\n")[2] if alone_on_line else after)
    # A name may have been given twice, with the same value.
    return remove(joined, keys) if isinstance(item.key, str) else joined


def offset_of(text: str, keys: Keys) -> int:
    """Where the deepest part of `keys` that the text has begins."""
    plain, offset = jsonc.plain(text), 0
    for depth, key in enumerate(keys):
        item = _container_at(text, keys[:depth]).find(key)
        if item is None:
            break
        offset = item.start
        if plain[item.value_start] not in "{[":
            break
    return offset


def _container_at(text: str, keys: Keys) -> _Container:
    plain, uncommented = jsonc.plain(text), jsonc.without_comments(text)

    def next_token(offset: int) -> int:
        gap = _SEPARATORS.match(plain, offset)
        return gap.end() if gap else offset

    def read(opening: int) -> _Container:
        items: list[_Item] = []
        start = next_token(opening + 1)
        while plain[start] not in "}]":
            key, key_end = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(items), start)
            value_start = next_token(key_end)
            end = _DECODER.raw_decode(plain, value_start)[1]
            comma = uncommented.find(",", end, next_token(end))
            items.append(_Item(key, start, value_start, end, comma if comma >= 0 else None))
            start = next_token(end)
        return _Container(opening, items, start)

    container = read(next_token(0))
    for key in keys:
        container = read({item.key: item.value_start for item in container.items}[key])
    return container


def _label(key: str | int) -> str:
    return f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""


def _indent_at(text: str, offset: int) -> str:
    return indentation(text[line_start(text, offset) : offset])
