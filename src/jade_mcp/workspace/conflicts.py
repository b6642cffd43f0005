"""The marks that a merge leaves in a text."""

import re

from jade_mcp.workspace.positions import line_number

_MARKER = re.compile(r"^(?:(<){7,}|(=){7,}(?=\r?$)|(>){7,})(?=[ \r]|$)", re.MULTILINE)


def conflict_lines(text: str) -> list[int]:
    """The first line of each whole block of conflict markers."""
    lines: list[int] = []
    opening, divided = None, False
    for marker in _MARKER.finditer(text) if "<<<<<<<" in text else ():
        if marker[1]:
            opening, divided = marker.start(), False
        elif marker[2]:
            divided = True
        elif opening is not None and divided:
            lines.append(line_number(text, opening))
            opening = None
    return lines
