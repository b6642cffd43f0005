"""Finds where another connection has undone this one's work."""

from collections.abc import Iterator
from typing import NamedTuple

from jade_mcp.workspace.journal import Entry, Journal, Version


class Undoing(NamedTuple):
    """Another connection's change to a file. With `is_certain` false, what it undid may have been a third party's."""

    revision: int
    path: str
    is_certain: bool


def undone_by_others(journal: Journal, after: int) -> list[Undoing]:
    """The changes since a revision by which others took a file back to a version that lacks an edit of this one's."""
    others = journal.authors.others()
    mine = journal.authors.mine() if max(others, default=0) > after else set()
    histories: dict[str, list[Entry]] = {}
    for entry in journal.entries(0, touched_since=after) if mine else ():
        histories.setdefault(entry.path, []).append(entry)
    found = (each for history in histories.values() for each in _undoings(history, mine, others))
    return sorted(each for each in found if each.revision > after)


def _undoings(history: list[Entry], mine: set[int], others: set[int]) -> Iterator[Undoing]:
    # For each version, the edits of this connection's that it holds, one bit for each.
    holds: dict[Version | None, int] = {history[0].before: 0}
    held = certain = 0
    for position, entry in enumerate(history):
        is_mine, is_theirs = entry.revision in mine, entry.revision in others
        if entry.after in holds:
            if is_theirs and (lost := held & ~holds[entry.after]):
                yield Undoing(entry.revision, entry.path, bool(lost & certain))
            held = holds[entry.after]
        if is_mine:
            held |= 1 << position
            certain |= (not is_theirs) << position
        holds.setdefault(entry.after, held)
