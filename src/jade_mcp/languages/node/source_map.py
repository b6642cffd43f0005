"""Source maps, version 3. Lines and columns count from 0 here, as they do in the format."""

import base64
import bisect
import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from jade_mcp.platform.paths import path_of_uri
from jade_mcp.platform.spelling import without_links
from jade_mcp.runtime.debuggers.wire import Json

_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def path_of(url: str) -> str:
    """The file behind a script's URL, or the URL itself for Node's own modules."""
    path = path_of_uri(url) if url.startswith("file:") else url
    return without_links(path) if os.path.isabs(path) else path


class SourceMap:
    """Maps lines between a generated script and its sources."""

    def __init__(self, document: Json, folder: str) -> None:
        root = path_of(document.get("sourceRoot") or "")
        self.sources = [path_of(os.path.join(folder, root, path_of(each or ""))) for each in document["sources"]]
        self._mappings: str = document["mappings"]

    @classmethod
    def load(cls, script: str, url: str) -> "SourceMap | None":
        """None for a map that is missing, broken or remote."""
        folder = os.path.dirname(script)
        try:
            if url.startswith("data:"):
                head, _, data = url.partition(",")
                return cls(json.loads(base64.b64decode(data) if head.endswith("base64") else unquote(data)), folder)
            file = Path(folder, path_of(url))
            return cls(json.loads(file.read_bytes()), str(file.parent))
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def generated(self, source: str, line: int, last_line: int = 0) -> tuple[int, int, int] | None:
        """The first of the lines that has code, and that code's line and column."""
        wanted = {number for number, each in enumerate(self.sources) if each == source}
        places = [
            (original, row, column)
            for row, column, number, original in self._segments
            if number in wanted and line <= original <= max(line, last_line)
        ]
        return min(places, default=None)

    def original(self, line: int, column: int) -> tuple[str, int] | None:
        after = bisect.bisect_left(self._segments, (line, column + 1))
        for index in (after - 1, after):
            if 0 <= index < len(self._segments) and self._segments[index][0] == line:
                _, _, number, original = self._segments[index]
                return (self.sources[number], original) if 0 <= number < len(self.sources) else None
        return None

    @cached_property
    def _segments(self) -> list[tuple[int, int, int, int]]:
        segments = []
        source = original = 0
        for row, text in enumerate(self._mappings.split(";")):
            column = 0
            for segment in filter(None, text.split(",")):
                deltas = list(_numbers(segment))
                column += sum(deltas[:1])
                if len(deltas) >= 4:
                    source += deltas[1]
                    original += deltas[2]
                    segments.append((row, column, source, original))
        return sorted(segments)


def _numbers(segment: str) -> Iterator[int]:
    value = shift = 0
    for character in segment:
        digit = _DIGITS.find(character)
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0
