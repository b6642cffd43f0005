"""Where a name occurs in the text. Jade holds every answer of a server against this."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from jade_mcp.semantics.texts import Spot, Text
from jade_mcp.syntax.regions import regions_at

_LINE_SHOWN = 140


class Mention(NamedTuple):
    """`region` is code, comment, string, or text for a file in another language. `text` is the whole line."""

    path: str
    offset: int
    line: int
    text: str
    region: str

    @property
    def place(self) -> Spot:
        return Spot(self.path, self.offset)

    def shown(self, name: str) -> str:
        return f"{self.path}:{self.line}: {clipped(self.text, name)}"


def word_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")


def mentions_in(texts: Iterable[Text | None], name: str, is_code: bool = True) -> list[Mention]:
    pattern, found = word_pattern(name), []
    for text in filter(None, texts):
        if offsets := [match.start() for match in pattern.finditer(text.text)]:
            regions = regions_at(text.path, text.text, offsets) if is_code else ["text"] * len(offsets)
            found += [mention_at(text, offset, region) for offset, region in zip(offsets, regions, strict=True)]
    return found


def mention_at(text: Text, offset: int, region: str = "code") -> Mention:
    line = text.lines.number(offset)
    return Mention(text.path, offset, line, text.lines.line(line), region)


def clipped(line: str, name: str) -> str:
    """The line without its indentation, and if it is long, only the part around the name."""
    line = line.strip()
    if len(line) <= _LINE_SHOWN:
        return line
    start = max(0, min(line.find(name) - _LINE_SHOWN // 3, len(line) - _LINE_SHOWN))
    end = start + _LINE_SHOWN
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
