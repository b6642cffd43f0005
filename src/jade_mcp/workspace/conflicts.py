"""The marks that a merge leaves in a text."""

import re
from typing import NamedTuple

from jade_mcp.workspace.positions import Lines

_MARKER = re.compile(r"^(<{7,}|\|{7,}|={7,}(?=\r?$)|>{7,})(?=[ \r]|$)", re.MULTILINE)


class ConflictBlock(NamedTuple):
    """The lines of one conflict's markers. A side's own text can look like one of the `dividers`."""

    first: int
    bases: tuple[int, ...]
    dividers: tuple[int, ...]
    last: int


def conflict_blocks(text: str) -> list[ConflictBlock]:
    """Each whole block. Its markers are all of one length; longer ones are those of an earlier merge, in its base."""
    if "<<<<<<<" not in text:
        return []
    blocks, lines, length = [], Lines(text), 0
    marks: dict[str, list[int]] = {}
    for marker in _MARKER.finditer(text):
        sign, line = marker[1][0], lines.number(marker.start())
        if sign == "<" and (not marks or len(marker[1]) == length):
            marks, length = {"<": [line], "|": [], "=": []}, len(marker[1])
        elif marks and len(marker[1]) == length and sign != ">":
            marks[sign].append(line)
        elif marks and len(marker[1]) == length and marks["="]:
            blocks.append(ConflictBlock(marks["<"][0], tuple(marks["|"]), tuple(marks["="]), line))
            marks = {}
    return blocks


def conflict_lines(text: str) -> list[int]:
    """The first line of each whole block of conflict markers."""
    return [block.first for block in conflict_blocks(text)]
