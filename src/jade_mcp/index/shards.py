"""Files joined into one text, since a call to RE2 for each file costs more than the search."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from jade_mcp.index import disk
from jade_mcp.index.patterns import Pattern
from jade_mcp.workspace.containers import container_for
from jade_mcp.workspace.text import BINARY_WINDOW, as_shown, decode

_SHARD_BYTES = 512 * 1024
_SHARD_FILES = 256
_DECLARES_ENCODING = (b"coding", b"charset", b"CHARSET")


class Match(NamedTuple):
    """A line that matches, without its ending. `start` and `end` are the first match's columns, in characters."""

    path: str
    line: int
    text: str
    start: int
    end: int
    last_line: int  # of a match that spans lines


class Loaded(NamedTuple):
    """A file's searchable text, as read from disk."""

    path: str
    stamp: disk.Stamp
    data: bytes  # UTF-8 in whole lines that end with LF; empty for what is not text


def load(root: str, path: str) -> Loaded:
    stamp, data = disk.read(root, path)
    return Loaded(path, stamp, searchable(path, data or b""))


def searchable(path: str, data: bytes) -> bytes:
    """The text as replies show it, in UTF-8, with a final newline."""
    if not _is_plain(data) or container_for(path):
        text = (decode(data, path) or ("",))[0]
        try:
            data = text.encode().replace(b"\r\n", b"\n") if "\r" in text else text.encode()
        except UnicodeEncodeError:
            data = as_shown(text).encode()
    return data if not data or data.endswith(b"\n") else data + b"\n"


def _is_plain(data: bytes) -> bool:
    if not data.isascii() or b"\r" in data or data.find(b"\0", 0, BINARY_WINDOW) >= 0:
        return False
    head = data[:1024]
    return not any(word in head for word in _DECLARES_ENCODING)


class Shard:
    """Files that are neighbours in path order. It never changes, so searches need no lock."""

    __slots__ = ("__weakref__", "data", "paths", "stamps", "starts", "text_files")

    def __init__(self, files: list[Loaded], resident: bool = True) -> None:
        self.paths = [file.path for file in files]
        self.stamps = [file.stamp for file in files]
        self.starts = list(accumulate((len(file.data) for file in files), initial=0))
        self.text_files = sum(1 for file in files if file.data)
        self.data = b"".join(file.data for file in files) if resident else b""

    @property
    def resident(self) -> bool:
        return len(self.data) == self.starts[-1]

    def position(self, path: str) -> int | None:
        at = bisect_left(self.paths, path)
        return at if at < len(self.paths) and self.paths[at] == path else None

    def file(self, at: int) -> Loaded:
        return Loaded(self.paths[at], self.stamps[at], self.data[self.starts[at] : self.starts[at + 1]])

    def ranges(self, wanted: Callable[[str], bool] | None) -> tuple[list[tuple[int, int]], int]:
        """The stretches of `data` that hold the wanted files, and how many text files those are."""
        if wanted is None:
            return [(0, self.starts[-1])], self.text_files
        ranges: list[tuple[int, int]] = []
        files = 0
        for path, start, end in zip(self.paths, self.starts, self.starts[1:], strict=False):
            if end > start and wanted(path):
                files += 1
                ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, end))
        return ranges, files

    def sifted(self, pattern: Pattern, wanted: Callable[[str], bool]) -> "Shard":
        """Only the matching lines of the wanted files."""
        files, data = [], self.data
        for path, stamp, start, end in zip(self.paths, self.stamps, self.starts, self.starts[1:], strict=False):
            found = pattern.lines(data, start, end) if wanted(path) else ()
            if lines := [data[data.rfind(b"\n", 0, at) + 1 : data.index(b"\n", at) + 1] for at, _ in found]:
                files.append(Loaded(path, stamp, b"".join(lines)))
        return Shard(files)

    def holding(self, pattern: Pattern, start: int, end: int) -> Iterator[tuple[int, int]]:
        """For each file with a match: its position, and the start of its first matching line."""
        while start < end:
            # A match may span lines, but never files.
            stop = self.starts[bisect_right(self.starts, start)] if pattern.spans_lines else end
            found, _ = next(pattern.lines(self.data, start, stop), (-1, -1))
            if found < 0:
                start = stop
                continue
            at = bisect_right(self.starts, found) - 1
            yield at, self.data.rfind(b"\n", 0, found) + 1
            start = self.starts[at + 1]


def pack(files: Iterable[Loaded]) -> Iterator[list[Loaded]]:
    group: list[Loaded] = []
    size = 0
    for file in files:
        if group and (size + len(file.data) > _SHARD_BYTES or len(group) == _SHARD_FILES):
            yield group
            group, size = [], 0
        group.append(file)
        size += len(file.data)
    if group:
        yield group


def matches_in(path: str, data: bytes, pattern: Pattern) -> Iterator[Match]:
    """The matching lines of one file's `searchable` bytes."""
    line, counted = 1, 0
    for start, end in pattern.lines(data, 0, len(data)):
        first = data.rfind(b"\n", 0, start) + 1
        line += data.count(b"\n", counted, first)
        counted = first
        text = data[first : data.index(b"\n", start)].decode()
        last_line = line + data.count(b"\n", start, max(start, end - 1))
        if not text.isascii():
            start, end = (first + len(data[first:at].decode("utf-8", "ignore")) for at in (start, end))
        yield Match(path, line, text, start - first, min(end - first, len(text)), last_line)
