"""Changes one member of a JSON object in place, keeping the comments and the layout around it."""

import json
import re
from typing import Any, NamedTuple

from jade_mcp.workspace import jsonc
from jade_mcp.workspace.positions import indentation, line_start

_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def _members(plain: str, opening: int) -> tuple[dict[str, _Member], int]:
    """The members of the object that opens here, and where it closes."""

    def skip(offset: int) -> int:
        match = _SEPARATORS.match(plain, offset)
        return match.end() if match else offset

    members, start = {}, skip(opening + 1)
    while plain[start] != "}":
        key, key_end = _DECODER.raw_decode(plain, start)
        end = _DECODER.raw_decode(plain, skip(key_end))[1]
        members[key] = _Member(start, skip(key_end), end)
        start = skip(end)
    return members, start


def _object_at(plain: str, keys: tuple[str, ...]) -> int:
    opening = plain.index("{")
    for key in keys:
        opening = _members(plain, opening)[0][key].value
    return opening


def with_member(text: str, keys: tuple[str, ...], value: Any) -> str:
    """All the keys but the last lead to objects that exist."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not jsonc.plain(text).strip():
        text = f"{text.rstrip()}{newline}{{}}{newline}".lstrip()
    plain, written = jsonc.plain(text), json.dumps(value, ensure_ascii=False)
    opening = _object_at(plain, keys[:-1])
    members, closing = _members(plain, opening)
    if old := members.get(keys[-1]):
        return text[: old.value] + written + text[old.end :]
    entry = f"{json.dumps(keys[-1], ensure_ascii=False)}: {written}"
    if not members:
        return text[:closing].rstrip() + f"{newline}  {entry}{newline}" + text[closing:]
    last = max(members.values())
    after = text[last.end : closing]
    comma = "," if _comma_after(text, last.end, closing) is None else ""
    if "\n" not in after:
        return f"{text[: last.end]}{comma}{after.rstrip()} {entry}{text[closing:]}"
    indent = indentation(text[line_start(text, last.start) : last.start]) or "  "
    kept = after.rstrip()
    return f"{text[: last.end]}{comma}{kept}{newline}{indent}{entry}{after[len(kept) :]}{text[closing:]}"


def without_member(text: str, keys: tuple[str, ...]) -> str:
    plain = jsonc.plain(text)
    members, closing = _members(plain, _object_at(plain, keys[:-1]))
    member = members.get(keys[-1])
    if member is None:
        return text
    start, comma = member.start, _comma_after(text, member.end, closing)
    before, after = text[:start], text[member.end :]
    if comma is not None:
        after = text[member.end : comma] + text[comma + 1 :]
    elif earlier := [other.end for other in members.values() if other.end < start]:
        comma = _comma_after(text, max(earlier), start)
        before = before if comma is None else before[:comma] + before[comma + 1 :]
    alone_on_line = re.match(r"[ \t]*\r?\n", after) and not before[line_start(before, len(before)) :].strip()
    joined = before.rstrip(" \t") + (after.partition("\n")[2] if alone_on_line else after)
    # A key may have been given twice, with the same value.
    return without_member(joined, keys)


def _comma_after(text: str, start: int, end: int) -> int | None:
    """Where the comma after a value is, past any comments."""
    match = re.compile(r"(?:[^,/\"]|//[^\n]*+|/\*(?>.*?\*/))*+,", re.DOTALL).match(text, start, end)
    return match.end() - 1 if match else None
