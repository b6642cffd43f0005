"""Differences between two versions of a text, by line."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from jade_mcp.workspace.positions import split_lines
from jade_mcp.workspace.text import as_shown

# The longest common subsequence gives the best diff, but needs a bit of memory for each pair of lines.
_MOST_PAIRS = 400_000_000


class Hunk(NamedTuple):
    """Items `old_start:old_end` became `new_start:new_end`. Indexes count from 0."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def common_start(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """How many leading items the two share."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    same_start = common_start(old, new)
    same_end = common_start(old[same_start:][::-1], new[same_start:][::-1])
    old, new = old[same_start : len(old) - same_end], new[same_start : len(new) - same_end]
    if not old and not new:
        return []
    found = _align(old, new) if set(old) & set(new) else [Hunk(0, len(old), 0, len(new))]
    return [Hunk(*(index + same_start for index in hunk)) for hunk in found]


def _align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    from rapidfuzz.distance import Indel, Levenshtein

    numbers: dict[Hashable, int] = {}
    left, right = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    small = len(old) * len(new) <= _MOST_PAIRS
    found: list[Hunk] = []
    for step in Indel.opcodes(left, right) if small else Levenshtein.opcodes(left, right, score_hint=64):
        if step.tag == "equal":
            continue
        hunk = Hunk(step.src_start, step.src_end, step.dest_start, step.dest_end)
        if found and (found[-1].old_end, found[-1].new_end) == (hunk.old_start, hunk.new_start):
            hunk = found.pop()._replace(old_end=hunk.old_end, new_end=hunk.new_end)
        found.append(hunk)
    return found


def _line_hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """Lines with text are paired first, since a blank line can pair with any other and drag them apart."""
    rough = hunks(old, new)
    if len(rough) < 2:
        return rough
    top, bottom = rough[0], rough[-1]
    left = [at for at in range(top.old_start, bottom.old_end) if old[at].strip()]
    right = [at for at in range(top.new_start, bottom.new_end) if new[at].strip()]
    changed = hunks([old[at] for at in left], [new[at] for at in right])
    removed = {left[at] for hunk in changed for at in range(hunk.old_start, hunk.old_end)}
    added = {right[at] for hunk in changed for at in range(hunk.new_start, hunk.new_end)}
    pairs = zip((at for at in left if at not in removed), (at for at in right if at not in added), strict=True)
    found, old_at, new_at = [], top.old_start, top.new_start
    for old_end, new_end in (*pairs, (bottom.old_end, bottom.new_end)):
        if old[old_at:old_end] != new[new_at:new_end]:
            for a, b, c, d in hunks(old[old_at:old_end], new[new_at:new_end]):
                found.append(Hunk(old_at + a, old_at + b, new_at + c, new_at + d))
        old_at, new_at = old_end + 1, new_end + 1
    return found


class TextDiff:
    """Two texts as replies show them, so a change of line endings alone is no difference."""

    def __init__(self, before: str, after: str) -> None:
        self.old, self.new = split_lines(as_shown(before)), split_lines(as_shown(after))
        self.hunks = _line_hunks(self.old, self.new)
        self.added = sum(hunk.new_end - hunk.new_start for hunk in self.hunks)
        self.removed = sum(hunk.old_end - hunk.old_start for hunk in self.hunks)

    def unified(
        self, context: int = 3, only: Sequence[Hunk] | None = None, place: Callable[[int], str] | None = None
    ) -> str:
        """`place` names what holds a line of the new text, for the hunks' headers."""
        groups: list[list[Hunk]] = []
        for hunk in self.hunks if only is None else only:
            if groups and hunk.old_start - groups[-1][-1].old_end <= 2 * context:
                groups[-1].append(hunk)
            else:
                groups.append([hunk])
        return "".join(line for group in groups for line in self._group(group, context, place))

    def _group(self, group: list[Hunk], context: int, place: Callable[[int], str] | None) -> Iterator[str]:
        above, below = min(context, group[0].old_start), min(context, len(self.old) - group[-1].old_end)
        at = group[0].old_start - above
        old_range = _range(at, group[-1].old_end + below)
        new_range = _range(group[0].new_start - above, group[-1].new_end + below)
        within = place(min(group[0].new_start + 1, group[0].new_end)) if place else ""
        yield f"@@ -{old_range} +{new_range} @@ {within}".rstrip() + "\n"
        for hunk in group:
            yield from _marked(" ", self.old[at : hunk.old_start])
            yield from _marked("-", self.old[hunk.old_start : hunk.old_end])
            yield from _marked("+", self.new[hunk.new_start : hunk.new_end])
            at = hunk.old_end
        yield from _marked(" ", self.old[at : at + below])


def _range(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line if line.endswith("\n") else f"{mark}{line}\n\\ No newline at end of file\n"
