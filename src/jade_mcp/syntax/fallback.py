"""Declarations guessed from keywords and indentation, for text that no grammar reads. Never a basis for an edit."""

import re

from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.positions import indentation, split_lines

_KINDS = {
    **dict.fromkeys(("def", "defp", "fn", "fun", "func", "function", "proc", "procedure", "sub", "rpc"), "function"),
    **dict.fromkeys(("module", "defmodule", "namespace"), "module"),
    **dict.fromkeys(("message", "record"), "struct"),
    **dict.fromkeys(("service", "protocol"), "interface"),
    **{keyword: keyword for keyword in ("class", "struct", "interface", "trait", "enum", "type")},
}
_DECLARATION = re.compile(
    r"[ \t]*+(?:(?:export|default|pub|public|private|protected|static|abstract|final|async|local) ){0,4}"
    rf"({'|'.join(_KINDS)}) +(?:\([^)\n]{{0,80}}\) *)?([^\W\d][\w$]*+)[ \t]*(?:[(:{{<=\[;]|$|(?:do|extends|struct)\b)"
)
_CLOSER = re.compile(r"[}\])]|end\b")
_SIGNATURE_CHARACTERS = 120


def guessed_declarations(text: str) -> tuple[Declaration, ...]:
    found: list[Declaration] = []
    enclosing: list[tuple[int, int]] = []  # indentation, and place in `found`
    offset = last_line = last_end = 0

    def close() -> None:
        _, index = enclosing.pop()
        found[index] = found[index]._replace(last_line=last_line, end=last_end)

    for number, whole in enumerate(split_lines(text), 1):
        if (enclosing or _DECLARATION.match(whole.rstrip())) and (line := whole.rstrip()):
            width = len(indentation(line))
            continues = _CLOSER.match(line, width) or line[width:] == "{"
            while enclosing and (enclosing[-1][0] > width or (enclosing[-1][0] == width and not continues)):
                close()
            last_line, last_end = number, offset + len(line)
            if match := _DECLARATION.match(line):
                container = found[enclosing[-1][1]].name if enclosing else ""
                signature = line[width : width + _SIGNATURE_CHARACTERS].rstrip(" :{")
                place = (number, number, number, offset + width, last_end, offset + match.start(2))
                public = not match[2].startswith("_")
                found.append(
                    Declaration(match[2], container, _KINDS[match[1]], signature, *place, None, len(enclosing), public)
                )
                enclosing.append((width, len(found) - 1))
        offset += len(whole)
    while enclosing:
        close()
    return tuple(found)
