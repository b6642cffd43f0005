"""Moves code to the indentation of its place, leaving the lines inside strings alone."""

import re
from collections.abc import Sequence

from jade_mcp.workspace.positions import Span, indentation

# In well-formed code these lines are level with the line that opens the declaration.
_CLOSER = re.compile(r"[{}\])>]|(?:end(?: \w+)?|else|ensure|where)\s*$|rescue\b")
_LEAD = re.compile(r"@|#|//|/\*|--")


def reindented(code: str, strings: Sequence[Span], place: str, old: str) -> str:
    """`strings` are the string literals in `code`; `old` is the text it replaces, which shows the file's habits."""
    lines = code.split("\n")
    movable = _movable(lines, strings)
    base = indentation(lines[0])
    rest = [lines[index] for index in movable[1:]]
    if not base and _only_first_line_is_flush(lines[0], rest, place, old):
        return place + code
    if base == place and (base or not _uses_tabs(old)):
        return code
    step = 0
    if _uses_tabs(place + "x" if place else old) and not any(line.startswith("\t") for line in rest):
        widths = [len(indentation(line)) - len(base) for line in rest if not line.lstrip().startswith("*")]
        step = min((width for width in widths if width > 0), default=0)
    for index in movable:
        own = indentation(lines[index])
        deeper = own[len(base) :]
        if step:
            deeper = "\t" * (len(deeper) // step) + " " * (len(deeper) % step)
        outdent = max(len(base) - len(own), 0)
        lines[index] = place[: max(len(place) - outdent, 0)] + deeper + lines[index][len(own) :]
    return "\n".join(lines)


def _movable(lines: list[str], strings: Sequence[Span]) -> list[int]:
    """The lines that hold something and do not start inside a string."""
    movable = []
    offset = passed = 0
    for index, line in enumerate(lines):
        while passed < len(strings) and strings[passed].end <= offset:
            passed += 1
        if line.strip() and not (index and passed < len(strings) and strings[passed].start < offset):
            movable.append(index)
        offset += len(line) + 1
    return movable


def _only_first_line_is_flush(first: str, rest: list[str], place: str, old: str) -> bool:
    """Code that was copied from its first character has the other lines in place already."""
    if not place or not rest or not all(line.startswith(place) for line in rest):
        return False
    level = [line[len(place) :] for line in rest if indentation(line) == place]
    if level:
        if first.endswith((":", "=", "=>")):
            # Lines shallower than the block that it opens can only be its neighbours.
            return indentation(rest[0]) != place
        return bool(_LEAD.match(first)) or all(map(_CLOSER.match, level))
    shallowest = min(len(indentation(line)) for line in rest)
    old_widths = [len(indentation(line)) for line in old.split("\n")[1:] if line.strip()]
    return shallowest == min((width for width in old_widths if width > len(place)), default=2 * len(place))


def _uses_tabs(text: str) -> bool:
    return text.startswith("\t") or text.count("\n\t") > text.count("\n  ")
