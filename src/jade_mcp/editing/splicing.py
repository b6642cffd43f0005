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
    parts, at, newline = [], 0, -1
    last_newline = text.rfind("\n")
    for splice in sorted(splices, key=lambda splice: splice[:2]):
        if not at <= splice.start <= splice.end <= len(text):
            raise Unsafe("the parts of this edit overlap, or lie outside the file; nothing was written")
        if newline < (inside := min(max(splice.start, splice.end - 1), last_newline)):
            newline = text.find("\n", inside)
        ending = _ending(text[max(newline - 8, 0) : newline + 1])
        parts += [text[at : splice.start], _fitted(text[splice.start : splice.end], splice.text, ending)]
        at = splice.end
    result = "".join(parts) + text[at:]
    if result.count("\ufffd") > text.count("\ufffd") and printable(text) != text:
        raise Unsafe(
            "\ufffd stands for a stray byte in this file, and Jade cannot tell which one the new text means",
            "Leave those characters where they are, or write what they should be.",
        )
    return result


def _fitted(replaced: str, replacement: str, surrounding: str) -> str:
    if not surrounding:
        # A file with no line ending yet takes the caller's.
        return _with_stray_bytes(replaced, replacement)
    old, new = split_lines(replaced), split_lines(with_lf(replacement))
    if "\ufffd" in replacement:
        # A line that only moves takes its stray bytes along.
        exact = {as_shown(line): with_lf(line) for line in old}
        new = [exact.get(line, line) for line in new]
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


def _with_stray_bytes(old: str, new: str) -> str:
    """A stray byte is shown as U+FFFD, so that is how it comes back in a line that was otherwise changed."""
    if "\ufffd" not in new or (shown := printable(old)) == old:
        return new
    parts, at = [], 0
    for hunk in hunks(shown, printable(new)):
        parts += [old[at : hunk.old_start], new[hunk.new_start : hunk.new_end]]
        at = hunk.old_end
    return "".join(parts) + old[at:]
