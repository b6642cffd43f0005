"""Gives new text the file's indentation, when the text it replaces was quoted with another."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from jade_mcp.workspace.diffs import hunks
from jade_mcp.workspace.positions import indentation
from jade_mcp.workspace.text import with_lf

_TAB_WIDTH = 4


def reindented(new: str, sent: Sequence[str], found: Sequence[str], file: Sequence[str]) -> str:
    """`sent` is the old text as quoted and `found` as the file has it, line for line."""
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
