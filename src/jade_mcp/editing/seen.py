"""What this connection believes each file holds, so that no edit destroys an outside change unseen."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.errors import Stale
from jade_mcp.platform.paths import path_key
from jade_mcp.workspace.diffs import Hunk, TextDiff, hunks
from jade_mcp.workspace.positions import split_lines
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown

# What an entry takes besides its text.
_OVERHEAD_CHARACTERS = 500


@dataclass
class _Belief:
    """`text` is the file as last read, less the outside changes in the parts that were not shown."""

    text: str
    size: int = 0  # as it was counted
    shown_version: str = ""
    shown_lines: list[tuple[int, int]] = field(default_factory=list)


class Seen:
    """What one connection has been shown of each file in a worktree. Of the oldest, only a hash is kept."""

    def __init__(self) -> None:
        self._beliefs: dict[str, _Belief] = {}
        self._characters = 0
        self._faded: dict[str, int] = {}
        self._lock = threading.Lock()

    def saw(self, source: Source, first: int, last: int) -> None:
        with self._lock:
            if self._has_faded_behind(source) and (first > 1 or last < len(split_lines(source.text))):
                return
            belief = self._beliefs.get(path_key(source.path)) or _Belief(source.text)
            self._keep(path_key(source.path), belief)
            if belief.text == source.text:
                return
            diff = TextDiff(belief.text, source.text)
            if belief.shown_version != source.sha256:
                belief.shown_version, belief.shown_lines = source.sha256, []
            belief.shown_lines = _joined([*belief.shown_lines, (first, last)])
            unseen = [hunk for hunk in diff.hunks if not _was_shown(hunk, belief.shown_lines)]
            belief.text = _without(diff, unseen, diff.new) if unseen else source.text

    def is_behind(self, source: Source) -> bool:
        belief = self._beliefs.get(path_key(source.path))
        return belief.text != source.text if belief else self._has_faded_behind(source)

    def guard(self, source: Source, first: int, last: int, by_number: bool = False) -> None:
        """Refuse, once, to destroy these lines if they changed unseen; or, `by_number`, if they moved."""
        with self._lock:
            if self._has_faded_behind(source):
                self._keep(path_key(source.path), _Belief(source.text))
                raise Stale(
                    f"{source.path} was changed from outside since you read it; nothing was written",
                    "Read it again, or send the same edit again to overwrite it.",
                )
            belief = self._beliefs.get(path_key(source.path))
            if belief is None or belief.text == source.text:
                return
            diff = TextDiff(belief.text, source.text)
            relevant = [hunk for hunk in diff.hunks if _touches(hunk, first, last, len(diff.new))]
            reread = belief.shown_version == source.sha256 and _covers(belief.shown_lines, first, last)
            if by_number and not reread and diff.old[first - 1 : last] != diff.new[first - 1 : last]:
                relevant = [hunk for hunk in diff.hunks if hunk.new_start < last]
            if not relevant:
                return
            belief.text = _without(diff, sorted(set(diff.hunks) - set(relevant)), diff.new)
        raise Stale(
            f"{source.path} was changed from outside since you read it; nothing was written",
            "Take this change into account, or send the same edit again to overwrite it:",
            detail=diff.unified(1, relevant),
        )

    def wrote(self, path: str, before: Source | None, after: Source | None) -> None:
        """The caller knows its own edit, but still not the outside changes beside it."""
        with self._lock:
            if before and after and self._has_faded_behind(before):
                return
            belief = self._drop(path_key(path))
            if after is None:
                return
            if belief is None or before is None or belief.text == before.text:
                self._keep(path_key(path), _Belief(after.text))
                return
            diff, lines = TextDiff(belief.text, before.text), split_lines(as_shown(after.text))
            own = hunks(diff.new, lines)
            unseen = [_shifted(hunk, own) for hunk in diff.hunks]
            self._keep(path_key(path), _Belief(_without(diff, unseen, lines)))

    def _has_faded_behind(self, source: Source) -> bool:
        faded = self._faded.get(path_key(source.path))
        return faded is not None and faded != hash(source.text)

    def _keep(self, key: str, belief: _Belief) -> None:
        self._drop(key)
        self._beliefs[key], belief.size = belief, len(belief.text) + _OVERHEAD_CHARACTERS
        self._characters += belief.size
        while self._characters > limits.REMEMBERED_CHARACTERS and (oldest := next(iter(self._beliefs))) != key:
            faded = hash(self._beliefs[oldest].text)
            self._drop(oldest)
            self._faded[oldest] = faded
        while len(self._faded) > limits.REMEMBERED_FILES:
            del self._faded[next(iter(self._faded))]

    def _drop(self, key: str) -> _Belief | None:
        self._faded.pop(key, None)
        belief = self._beliefs.pop(key, None)
        self._characters -= belief.size if belief else 0
        return belief


def _without(diff: TextDiff, unseen: Sequence[Hunk], lines: Sequence[str]) -> str:
    parts, at = [], 0
    for hunk in unseen:
        parts += [*lines[at : hunk.new_start], *diff.old[hunk.old_start : hunk.old_end]]
        at = max(hunk.new_end, at)
    return "".join([*parts, *lines[at:]])


def _shifted(hunk: Hunk, own: Sequence[Hunk]) -> Hunk:
    """Where an outside hunk's lines are after the caller's own edit."""

    def moved(index: int) -> int:
        last = next((it for it in reversed(own) if it.old_start < index), None)
        return index if last is None else last.new_end + max(index - last.old_end, 0)

    return hunk._replace(new_start=moved(hunk.new_start), new_end=moved(hunk.new_end))


def _touches(hunk: Hunk, first: int, last: int, count: int) -> bool:
    if hunk.new_start < hunk.new_end:
        return hunk.new_start < last and hunk.new_end >= first
    return first <= hunk.new_start < last or (first, last) == (1, count)


def _was_shown(hunk: Hunk, ranges: Sequence[tuple[int, int]]) -> bool:
    if hunk.new_start < hunk.new_end:
        return _covers(ranges, hunk.new_start + 1, hunk.new_end)
    return any(first - 1 <= hunk.new_start <= last for first, last in ranges)


def _covers(ranges: Sequence[tuple[int, int]], first: int, last: int) -> bool:
    return any(start <= first and last <= end for start, end in ranges)


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1] + 1:
            first, end = joined.pop()
            last = max(last, end)
        joined.append((first, last))
    return joined
