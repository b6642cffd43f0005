"""Tells which deleted and created files are one file that moved."""

import os
from collections import Counter
from collections.abc import Sequence

from jade_mcp.workspace.disk import Change

_LEAST_SHARED = 0.5
_MOST_PAIRS_COMPARED = 10_000


def find_moves(changes: Sequence[Change]) -> dict[str, str]:
    """Each moved file's old path, by its new one. The two must share at least half of their text, as for git."""
    gone = {it.path: it.before for it in changes if it.before and it.before.data and not it.after}
    come = {it.path: it.after for it in changes if it.after and it.after.data and not it.before}
    by_content: dict[str, list[str]] = {}
    for path, state in gone.items():
        by_content.setdefault(state.sha256, []).append(path)
    moves = {}
    for path in list(come):
        if alike := by_content.get(come[path].sha256):
            moves[path] = old = max(alike, key=lambda old: _same_name(old, path))
            alike.remove(old)
            del gone[old], come[path]
    few = len(gone) * len(come) <= _MOST_PAIRS_COMPARED
    pairs = [(old, new) for old in gone for new in come if few or _same_name(old, new)][:_MOST_PAIRS_COMPARED]
    lines = {path: Counter(state.data.splitlines()) for path, state in (gone | come).items()} if pairs else {}
    for shared, old, new in sorted(((_shared(lines[old], lines[new]), old, new) for old, new in pairs), reverse=True):
        if shared >= _LEAST_SHARED and old in gone and new not in moves:
            moves[new] = old
            del gone[old]
    return moves


def _same_name(first: str, second: str) -> bool:
    return os.path.basename(first) == os.path.basename(second)


def _shared(first: Counter[bytes], second: Counter[bytes]) -> float:
    def size(lines: Counter[bytes]) -> int:
        return sum(len(line) * count for line, count in lines.items())

    return size(first & second) / max(size(first), size(second), 1)
