"""The one idea of a line and a column. Lines count from 1 and end at LF or CRLF; offsets count characters."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

ColumnUnit = Literal["utf-8", "utf-16", "utf-32"]


class Span(NamedTuple):
    """Character offsets into a text, the end excluded."""

    start: int
    end: int


def split_lines(text: str) -> list[str]:
    """The lines with their endings. Unlike `str.splitlines`, a form feed or a lone CR ends nothing."""
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def next_line_start(text: str, offset: int) -> int:
    """Just past the ending of the line that holds `offset`, or the end of the text."""
    return text.find("\n", offset) + 1 or len(text)


def line_number(text: str, offset: int) -> int:
    """For a single look-up; `Lines` is quicker for many."""
    return text.count("\n", 0, offset) + 1


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


class Lines:
    """Converts between offsets, line numbers and LSP positions in one text."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]], initial=0))

    @cached_property
    def count(self) -> int:
        return self.text.count("\n") + (not self.text.endswith("\n") and bool(self.text))

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def start(self, line: int) -> int:
        """Where `line` starts; the end of the text for a line past it."""
        return self._starts[line - 1] if line <= len(self._starts) else len(self.text)

    def span(self, first: int, last: int) -> Span:
        """Lines `first` to `last`, with the last one's ending."""
        return Span(self.start(first), self.start(last + 1))

    def slice(self, first: int, last: int) -> str:
        return self.text[self.start(first) : self.start(last + 1)]

    def line(self, number: int) -> str:
        """One line without its ending."""
        whole = self.slice(number, number)
        return whole[:-1].removesuffix("\r") if whole.endswith("\n") else whole

    def to_lsp(self, offset: int, unit: ColumnUnit) -> tuple[int, int]:
        line = self.number(offset)
        return line - 1, sum(_width(character, unit) for character in self.text[self.start(line) : offset])

    def from_lsp(self, line: int, column: int, unit: ColumnUnit) -> int:
        """A column past the end of its line means the end, as the protocol says."""
        offset = self.start(line + 1)
        for character in self.line(line + 1):
            if column <= 0:
                break
            column -= _width(character, unit)
            offset += 1
        return offset


def _width(character: str, unit: ColumnUnit) -> int:
    if unit == "utf-8":
        return len(character.encode("utf-8", "surrogatepass"))
    return 2 if unit == "utf-16" and character > "\uffff" else 1


class ByteOffsets:
    """Converts offsets in valid UTF-8 to offsets in its text."""

    _BLOCK = 512
    _CONTINUATION_BYTES = bytes(range(0x80, 0xC0))

    def __init__(self, data: bytes) -> None:
        self._data = data
        blocks = range(0, 0 if data.isascii() else len(data), self._BLOCK)
        self._before_block = list(accumulate((self._characters(at, at + self._BLOCK) for at in blocks), initial=0))

    def character(self, byte: int) -> int:
        if len(self._before_block) == 1:
            return byte
        block = byte // self._BLOCK
        return self._before_block[block] + self._characters(block * self._BLOCK, byte)

    def _characters(self, start: int, end: int) -> int:
        return len(self._data[start:end].translate(None, self._CONTINUATION_BYTES))
