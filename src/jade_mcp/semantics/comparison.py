"""Tells the errors that a change added from those that were there before it."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from jade_mcp.semantics.reports import Problem

_LINE_NUMBER = re.compile(r"(?<=line )\d+|(?<=\w:)\d+(?::\d+)?")
_WORD = re.compile(r"[\w$]+")
_MOST_LINES_TO_ALIGN = 2000


class TextChange(NamedTuple):
    """One file's text on both sides of an edit; None where it does not exist."""

    path: str
    before: str | None
    after: str | None


def added(
    old: Sequence[Problem], new: Sequence[Problem], change: TextChange | None, renamed: Mapping[str, str] | None = None
) -> list[Problem]:
    """The problems of `new` that are not in `old`: with the same message, on the same code or on what replaced it."""
    if not old or not new:
        return list(new)

    def wording(text: str) -> str:
        return _WORD.sub(lambda word: (renamed or {}).get(word[0], word[0]), text) if renamed else text

    def message(problem: Problem) -> Hashable:
        text = _LINE_NUMBER.sub("", wording(problem.message))
        # A new name can change the order of a union, and the width of what underlines it.
        return tuple(sorted(_WORD.findall(text))) if renamed else text

    if change and change.before is not None and change.after is not None:
        was, now = _regions(change.before, change.after)
        old, new = _cancel(old, new, lambda p: (message(p), was(p.line)), lambda p: (message(p), now(p.line)))

    def on_its_code(problem: Problem) -> Hashable:
        return message(problem), wording(problem.code)

    return _cancel(old, new, on_its_code, on_its_code)[1]


def _cancel(
    old: Iterable[Problem],
    new: Iterable[Problem],
    old_key: Callable[[Problem], Hashable],
    new_key: Callable[[Problem], Hashable],
) -> tuple[list[Problem], list[Problem]]:
    old, new = list(old), list(new)
    shared = Counter(map(old_key, old)) & Counter(map(new_key, new))
    return _without(old, old_key, shared.copy()), _without(new, new_key, shared)


def _without(problems: list[Problem], key: Callable[[Problem], Hashable], spent: Counter[Hashable]) -> list[Problem]:
    kept = []
    for problem in problems:
        spent[key(problem)] -= 1
        if spent[key(problem)] < 0:
            kept.append(problem)
    return kept


def _regions(before: str, after: str) -> tuple[Callable[[int], Hashable], Callable[[int], Hashable]]:
    """For each side, a label per line. A kept line has the same one on both, and so do the lines of one hunk."""
    old, new = before.split("\n"), after.split("\n")
    head = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    most = min(len(old), len(new)) - head
    tail = next((back for back in range(most) if old[-1 - back] != new[-1 - back]), most)
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    labels: tuple[dict[int, Hashable], dict[int, Hashable]] = {}, {}
    if max(map(len, middles)) <= _MOST_LINES_TO_ALIGN:
        for kind, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, *middles).get_opcodes():
            for side, start, end in ((0, old_start, old_end), (1, new_start, new_end)):
                for at in range(start, end):
                    labels[side][at] = kind, old_start, at - start if kind == "equal" else 0

    def labeller(side: int, count: int) -> Callable[[int], Hashable]:
        def label(line: int) -> Hashable:
            if line <= head:
                return line
            if line > count - tail:
                return line - count - 1
            return labels[side].get(line - 1 - head, (side, line))

        return label

    return labeller(0, len(old)), labeller(1, len(new))
