"""Puts new text in a file's text. Unchanged lines keep their bytes; new ones take the ending of their place."""

from collections.abc import Iterable
from typing import NamedTuple

from jade_mcp.errors import Unsafe
from jade_mcp.workspace.diffs import hunks
from jade_mcp.workspace.positions import split_lines
from jade_mcp.workspace.text import as_shown, printable, with_lf


class Splice(NamedTuple):
    """Replaces characters `start:end` of a `Source.text`."""

    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """All offsets refer to `text` as given. Insertions at one place keep their order."""
    parts, at = [], 0
    for splice in sorted(splices, key=lambda splice: splice[:2]):
        if not at <= splice.start <= splice.end <= len(text):
            raise Unsafe("the parts of this edit overlap, or lie outside the file; nothing was written")
        parts += [text[at : splice.start], _fitted(text, splice)]
        at = splice.end
    return "".join(parts) + text[at:]


def _fitted(text: str, splice: Splice) -> str:
    replaced = text[splice.start : splice.end]
    surrounding = _ending_near(text, splice.end - bool(replaced))
    if surrounding is None:
        # A file with no line ending yet takes the caller's.
        return _with_stray_bytes(replaced, splice.text)
    old, new = split_lines(replaced), split_lines(with_lf(splice.text))
    parts, at = [], 0
    for hunk in hunks([as_shown(line) for line in old], [printable(line) for line in new]):
        parts += old[at : hunk.old_start]
        neighbours = old[hunk.old_start : hunk.old_end] or old[max(hunk.old_start - 1, 0) : max(hunk.old_start, 1)]
        endings = [_ending(line) or surrounding for line in neighbours] or [surrounding]
        fresh = "".join(
            line[:-1] + endings[min(index, len(endings) - 1)] if line.endswith("\n") else line
            for index, line in enumerate(new[hunk.new_start : hunk.new_end])
        )
        parts.append(_with_stray_bytes("".join(old[hunk.old_start : hunk.old_end]), fresh))
        at = hunk.old_end
    return "".join(parts + old[at:])


def _ending(line: str) -> str:
    return line[len(line[:-1].rstrip("\r")) :] if line.endswith("\n") else ""


def _ending_near(text: str, offset: int) -> str | None:
    newline = text.find("\n", offset)
    if newline < 0 and (newline := text.rfind("\n")) < 0:
        return None
    return _ending(text[max(newline - 8, 0) : newline + 1])


def _with_stray_bytes(old: str, new: str) -> str:
    """A stray byte is shown as U+FFFD, so that is how it comes back in a line that was otherwise changed."""
    if "\ufffd" not in new or (shown := printable(old)) == old:
        return new
    parts, at = [], 0
    for hunk in hunks(shown, new):
        parts += [old[at : hunk.old_start], new[hunk.new_start : hunk.new_end]]
        at = hunk.old_end
    return "".join(parts) + old[at:]
