"""Tells the errors that a change added from those that were there before it."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jade_mcp.semantics.reports import Problem, Report

_LINE_NUMBER = re.compile(r"(?<=line )\d+|(?<=\w:)\d+(?::\d+)?")
_QUALIFIERS = re.compile(r"\b(?:\w+(?:\.|::))+(?=\w)")
_WORD = re.compile(r"[\w$]+")
_MOST_LINES_TO_ALIGN = 2000


class TextChange(NamedTuple):
    """One file's text on both sides of an edit; None where it does not exist."""

    path: str
    before: str | None
    after: str | None


@dataclass
class Review:
    """`undated` errors are in files that could not be checked before the change, so they may be old or new."""

    added: list[Problem] = field(default_factory=list)
    undated: list[Problem] = field(default_factory=list)
    older: int = 0
    checked: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)
    built: bool = False
    # Whether the build's errors are all accounted for, though it may have had no earlier run to be compared with.
    build_ended: bool = False


def review(
    before: Report | None,
    after: Report,
    paths: Sequence[str],
    changes: Sequence[TextChange],
    renamed: Mapping[str, str],
) -> Review:
    """`older` counts the errors that remain in the changed files."""
    by_path = {change.path: change for change in changes}
    old_built = before.built if before else None
    build_errors = _errors(problem for found in (after.built or {}).values() for problem in found)
    is_comparable = old_built is not None or not after.problems or not build_errors
    result = Review(built=after.built is not None and is_comparable, build_ended=after.built is not None)
    if result.built:
        now, was = after.built or {}, old_built or {}
        paths = list(dict.fromkeys([*paths, *now]))
    else:
        now, was = after.problems, before.problems if before else {}
    # A file that was moved takes its errors along.
    moved = _errors(problem for change in changes if change.after is None for problem in was.get(change.path, ()))
    moved = [problem._replace(code="") for problem in moved]
    # So does code that went from one file to another.
    departed = [
        problem
        for change in changes
        if change.after is not None and len(changes) > 1
        for problem in _errors(was.get(change.path, ()))
        if problem.code and change.after.count(problem.code) < (change.before or "").count(problem.code)
    ]
    for path in paths:
        change, errors = by_path.get(path), _errors(now.get(path, ()))
        created = change is not None and change.before is None
        dated = created or (old_built is not None if result.built else path in was)
        if created:
            # Its imports may have been rewritten on the way.
            errors = [problem._replace(code="") for problem in errors]
        new = added(moved if created else _errors(was.get(path, ())), errors, change, renamed)
        if result.built and (created or (before and path in before.problems)):
            # The build stops early at older errors, so the server's own count too, on the lines that it left.
            own_before = _errors(before.problems.get(path, ())) if before else []
            own = added(own_before, _errors(after.problems.get(path, ())), change, renamed)
            taken = {problem.line for problem in errors}
            result.added += [problem for problem in own if problem.line not in taken]
        new = _not_among(departed, new) if change else new
        (result.added if dated else result.undated).extend(new)
        result.older += len(errors) - len(new) if change else 0
        if path in after.unchecked:
            result.unchecked[path] = after.unchecked[path]
        else:
            result.checked.append(path)
            if after.unbuilt and change:
                result.unchecked[path] = after.unbuilt
    if not result.built:
        known = {problem[:2] for path in paths for problem in _errors(now.get(path, ()))}
        result.undated += [problem for problem in build_errors if problem[:2] not in known]
    return result


def _not_among(departed: list[Problem], new: Sequence[Problem]) -> list[Problem]:
    """Takes from `departed` each problem that accounts for one of `new`."""
    kept = []
    for problem in new:
        twin = next(
            (each for each in departed if not added([each], [problem._replace(code=problem.code or each.code)], None)),
            None,
        )
        if twin:
            departed.remove(twin)
        else:
            kept.append(problem)
    return kept


def _errors(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def added(
    old: Sequence[Problem], new: Sequence[Problem], change: TextChange | None, renamed: Mapping[str, str] | None = None
) -> list[Problem]:
    """The problems of `new` that are not in `old`: with the same message, on the same code or on what replaced it."""
    if not old or not new:
        return list(new)

    def wording(text: str) -> str:
        return _WORD.sub(lambda word: (renamed or {}).get(word[0], word[0]), text) if renamed else text

    def message(problem: Problem) -> Hashable:
        # A type that moves takes another module's name into the messages about it.
        text = _QUALIFIERS.sub("", _LINE_NUMBER.sub("", wording(problem.message)))
        # A new name can change the order of a union, and the width of what underlines it.
        return tuple(sorted(_WORD.findall(text))) if renamed else text

    if change and change.before is not None and change.after is not None:
        was, now = _regions(change.before, change.after)
        old_keys, new_keys = [(message(p), was(p.line)) for p in old], [(message(p), now(p.line)) for p in new]
        old, new = _unmatched(old, old_keys, new_keys), _unmatched(new, new_keys, old_keys)
    old_code, new_code = ([(message(p), wording(p.code)) for p in side] for side in (old, new))
    return _unmatched(new, new_code, old_code)


def _unmatched(problems: Sequence[Problem], keys: Sequence[Hashable], others: Sequence[Hashable]) -> list[Problem]:
    """Each of `others` cancels one problem that has it as its key."""
    spare, kept = Counter(others), []
    for problem, key in zip(problems, keys, strict=True):
        spare[key] -= 1
        if spare[key] < 0:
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
