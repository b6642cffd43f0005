"""Gives new text the indentation of its place in the file."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from jade_mcp.workspace.diffs import hunks
from jade_mcp.workspace.positions import Span, indentation
from jade_mcp.workspace.text import with_lf

_TAB_WIDTH = 4
# In well-formed code these lines are level with the line that opens the declaration.
_CLOSER = re.compile(r"[{}\])>]|(?:end(?: \w+)?|else|ensure|where)\s*$|rescue\b")
_LEAD = re.compile(r"@|#|//|/\*|--")


def reindented(new: str, sent: Sequence[str], found: Sequence[str], file: Sequence[str]) -> str:
    """For old text quoted with another indentation: `sent` is as quoted and `found` as in the file, line for line."""
    lines = with_lf(new).split("\n")
    filled = [index for index, line in enumerate(sent) if line.strip()]
    levels = {indentation(sent[index]): indentation(found[index]) for index in reversed(filled)}
    file_step = _step(found) or _step(file) or "    "
    sent_step = _step(sent) or _step(lines) or file_step
    result: list[str] = []
    for line, counterpart in zip(lines, _counterparts(sent, lines), strict=True):
        guide = max((index for index in filled if index <= counterpart), default=filled[0])
        own, quoted, actual = indentation(line), indentation(sent[guide]), indentation(found[guide])
        if not line.strip():
            result.append(found[counterpart] if not found[counterpart].strip() and len(result) < len(lines) - 1 else "")
        elif own == quoted and line.strip(" \t") == sent[guide].strip(" \t"):
            result.append(found[guide])
        else:
            indent = actual if own == quoted else levels.get(own)
            if indent is None:
                steps, spaces = divmod(_width(own) - _width(quoted), _width(sent_step))
                indent = _indent(_width(actual) + steps * _width(file_step) + spaces, file_step)
            result.append(indent + line[len(own) :])
    return "\n".join(result)


def _counterparts(sent: Sequence[str], lines: Sequence[str]) -> list[int]:
    """For each new line, the old line that it repeats, replaces or follows."""
    found: list[int] = []
    at = 0
    for hunk in hunks([line.strip() for line in sent], [line.strip() for line in lines]):
        found += range(at, hunk.old_start)
        found += (max(min(hunk.old_start + n, hunk.old_end - 1), 0) for n in range(hunk.new_end - hunk.new_start))
        at = hunk.old_end
    return [*found, *range(at, len(sent))]


def _step(lines: Sequence[str]) -> str:
    """One level of indentation, as these lines use it."""
    indents = [indentation(line) for line in lines if line.strip()]
    if sum(indent.startswith("\t") for indent in indents) > sum(indent.startswith(" ") for indent in indents):
        return "\t"
    rises = Counter(abs(len(second) - len(first)) for first, second in pairwise(indents) if first != second)
    width = min(rises, key=lambda rise: (rise < 2, -rises[rise], rise), default=0)
    return " " * width


def _width(indent: str) -> int:
    return len(indent.expandtabs(_TAB_WIDTH))


def _indent(width: int, step: str) -> str:
    spaces = " " * width
    return spaces.replace("\t".expandtabs(_TAB_WIDTH), "\t") if step == "\t" else spaces


def moved_to(code: str, strings: Sequence[Span], place: str, old: str) -> str:
    """`strings` are the literals in `code`, whose lines stay put; `old`, which it replaces, shows the file's habits."""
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
