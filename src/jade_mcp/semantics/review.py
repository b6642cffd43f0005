"""Sets one server's report after a change against its report before it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from jade_mcp.semantics.comparison import TextChange, added
from jade_mcp.semantics.reports import Problem, Report


@dataclass
class Review:
    """`undated` errors are in files that could not be checked before the change, so they may be old or new."""

    added: list[Problem] = field(default_factory=list)
    undated: list[Problem] = field(default_factory=list)
    older: int = 0
    checked: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)
    built: bool = False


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
    result = Review(built=after.built is not None and (old_built is not None or not after.problems))
    if result.built:
        now, was = after.built or {}, old_built or {}
        paths = list(dict.fromkeys([*paths, *now]))
    else:
        now, was = after.problems, before.problems if before else {}
    # A file that was moved takes its errors along.
    moved = _errors(problem for change in changes if change.after is None for problem in was.get(change.path, ()))
    for path in paths:
        change, errors = by_path.get(path), _errors(now.get(path, ()))
        created = change is not None and change.before is None
        dated = created or (old_built is not None if result.built else path in was)
        new = added(moved if created else _errors(was.get(path, ())), errors, change, renamed)
        if result.built and (created or (before and path in before.problems)):
            # The build stops early at older errors, so the server's own count too, on the lines that it left.
            own_before = _errors(before.problems.get(path, ())) if before else []
            own = added(own_before, _errors(after.problems.get(path, ())), change, renamed)
            taken = {problem.line for problem in errors}
            result.added += [problem for problem in own if problem.line not in taken]
        (result.added if dated else result.undated).extend(new)
        result.older += len(errors) - len(new) if change else 0
        if path in after.unchecked:
            result.unchecked[path] = after.unchecked[path]
        else:
            result.checked.append(path)
            if after.unbuilt and change:
                result.unchecked[path] = after.unbuilt
    return result


def _errors(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]
