"""Setting one value in JSON with comments, as a splice that leaves every other character alone."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_TOKEN = re.compile(r'//[^\r\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|[{}\[\]:,]|[-+.\w]+', re.DOTALL)
_LINE_TAIL = re.compile(r"(?:[ \t]|/\*.*?\*/)*(?://[^\r\n]*)?(?=\r?\n)")


@dataclass
class _Value:
    start: int
    end: int
    key_start: int = 0
    members: dict[str, "_Value"] = field(default_factory=dict)
    last: "_Value | None" = None
    trailing_comma_end: int | None = None


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith("/")]


def is_blank(text: str) -> bool:
    return not _tokens(text) and not _TOKEN.sub("", text).strip()


def extensions(text: str) -> Iterator[str]:
    """What `text` has that strict JSON does not allow."""
    if any(token[0].startswith("/") for token in _TOKEN.finditer(text)):
        yield "comments"
    if any(first[0] == "," and second[0] in ("}", "]") for first, second in itertools.pairwise(_tokens(text))):
        yield "trailing commas"
    if _TOKEN.sub("", text).strip(" \t\r\n"):
        yield "invisible characters"


def _read(tokens: list[re.Match[str]]) -> _Value:
    """Take one value from the end of `tokens`, which are valid and in reverse order."""
    opening = tokens.pop()
    value = _Value(opening.start(), opening.end())
    if opening[0] not in ("{", "["):
        return value
    while tokens[-1][0] not in ("}", "]"):
        if opening[0] == "{":
            key, _colon = tokens.pop(), tokens.pop()
            value.last = value.members[json.loads(key[0], strict=False)] = _read(tokens)
            value.last.key_start = key.start()
        else:
            _read(tokens)
        value.trailing_comma_end = tokens.pop().end() if tokens[-1][0] == "," else None
    value.end = tokens.pop().end()
    return value


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _render(value: Any, indent: str, step: str) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + step
    members = ",\n".join(f"{inner}{json.dumps(key)}: {_render(item, inner, step)}" for key, item in value.items())
    return f"{{\n{members}\n{indent}}}"


def put(text: str, keys: tuple[str, ...], value: Any) -> str:
    """`text` with `value` at `keys`. All the keys but the last exist already."""
    if is_blank(text):
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    parent = top = _read(_tokens(text)[::-1])
    step = (top.last and _indent_at(text, top.last.key_start)) or "  "
    for key in keys[:-1]:
        parent = parent.members[key]
    if old := parent.members.get(keys[-1]):
        return text[: old.start] + _render(value, _indent_at(text, old.key_start), step) + text[old.end :]

    outer, last = _indent_at(text, parent.start), parent.last
    on_its_own_line = last is not None and "\n" in text[parent.start : last.key_start]
    indent = _indent_at(text, last.key_start) if last and on_its_own_line else outer + step
    member = f"\n{indent}{json.dumps(keys[-1], ensure_ascii=False)}: {_render(value, indent, step)}"
    previous_end = parent.trailing_comma_end or (last.end if last else parent.start + 1)
    comma = "," if last and not parent.trailing_comma_end else ""
    if parent.trailing_comma_end:
        member += ","
    # A comment at the end of the previous line stays on that line.
    if (tail := _LINE_TAIL.match(text, previous_end, parent.end)) is not None:
        return text[:previous_end] + comma + tail[0] + member + text[tail.end() :]
    return f"{text[:previous_end]}{comma}{member}\n{outer}{text[previous_end:]}"
