"""What an edit broke: in the files it changed, and in their callers."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from jade_mcp import limits
from jade_mcp.editing.draft import FileEdit
from jade_mcp.editing.served import overlay_of
from jade_mcp.errors import JadeError, first_few
from jade_mcp.index.index import Index
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callers import Reach
from jade_mcp.semantics.compilers import Compilers, unverified
from jade_mcp.semantics.family import Server
from jade_mcp.semantics.pool import Pool, ServedFolder
from jade_mcp.semantics.reports import Problem, Report, report_on
from jade_mcp.semantics.review import Review, TextChange, review
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.workspace.source import Source

# The rest of the wait is kept for the report that matters most, the one after the edit.
_SHARE_BEFORE = 0.6
_UNDATED_SHOWN = 3


@dataclass
class Assessment:
    """What an edit broke. `checked` names the sources that vouch for it; `unchecked` says why others could not."""

    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    added: list[Problem] = field(default_factory=list)
    older: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass
class _Group:
    """The edits that one server is asked about."""

    edits: list[FileEdit] = field(default_factory=list)
    reach: Reach = field(default_factory=Reach)
    callers: list[str] = field(default_factory=list)
    baseline: Report | None = None
    pushes: bool = False
    review: Review = field(default_factory=Review)
    failure: str = ""

    def watched(self, side: Callable[[FileEdit], Source | None]) -> list[str]:
        edited = [edit.path for edit in self.edits if side(edit)][: limits.SERVER_OPEN_FILES]
        return edited + self.callers[: limits.CALLER_FILES_CHECKED]


class PendingCheck:
    """The check of an edit, begun before it is written. Until `after` it holds no lock; neither half raises."""

    def __init__(
        self, pool: Pool, index: Index, edits: Sequence[FileEdit], tally: Tally | None = None, late: bool = False
    ) -> None:
        """`tally` holds what the plan could not verify. With `late`, the edits are on disk already."""
        self._pool, self._index, self._edits, self._tally = pool, index, edits, tally or Tally()
        self._earlier = {edit.path: edit.before.text if edit.before else None for edit in edits} if late else {}
        self._groups: defaultdict[ServedFolder | None, _Group] = defaultdict(_Group)
        for edit in edits:
            pool.expect(edit.path, next(side.text for side in (edit.after, edit.before) if side))
            self._groups[pool.project_of(edit.path)].edits.append(edit)
        served = [group for project, group in self._groups.items() if project]
        for group in served:
            pool.warm(group.edits[0].path)
            group.failure = _guarded(partial(self._find_callers, group))
        began, deadline = time.monotonic(), Deadline(limits.DIAGNOSTICS_WAIT_SECONDS * _SHARE_BEFORE)
        for group in served:
            _guarded(partial(self._take_baseline, group, deadline))
        self._waited = time.monotonic() - began

    def after(self, written: bool) -> Assessment:
        """Call once the edits are on disk or, with `written` false, in place of writing them."""
        deadline, tally = Deadline(limits.DIAGNOSTICS_WAIT_SECONDS - self._waited), Assessment()
        for project, group in self._groups.items():
            if failure := _guarded(partial(self._assess, project, group, written, deadline, tally)):
                tally.unchecked.append(failure)
        tally.unchecked += self._tally.gaps()
        for said in (tally.checked, tally.unchecked, tally.notes):
            said[:] = dict.fromkeys(said)
        return tally

    def _find_callers(self, group: _Group) -> None:
        family, edited = self._pool.family_for(group.edits[0].path), {edit.path for edit in self._edits}
        assert family
        for edit in group.edits:
            group.reach.include(edit.path, edit.before, edit.after, family, self._index)
        near = [edit.path for edit in group.edits[:5]]
        group.callers = group.reach.files(
            self._index, lambda p: p not in edited and self._pool.family_for(p) is family, near
        )

    def _take_baseline(self, group: _Group, deadline: Deadline) -> None:
        if paths := group.watched(lambda edit: edit.before):
            with self._pool.consult(group.edits[0].path, deadline, self._earlier) as documents:
                group.pushes = documents.server.spec.diagnostics == "push"
                group.baseline = report_on(documents, paths, deadline, reuse=True)

    def _assess(
        self, project: ServedFolder | None, group: _Group, written: bool, deadline: Deadline, tally: Assessment
    ) -> None:
        syntax = {edit.path: _syntax(self._pool.compilers, edit) for edit in group.edits if edit.after}
        broken = {path for path, found in syntax.items() if found and found[0]}
        first = group.edits[0]
        language = language_of(first.path, first.after.text if first.after else "")
        # A language's own parser has the last word, and a server that pushes may never report on a broken file.
        passed_over = broken if project and language and (language.checker or group.pushes) else set()
        if passed_over:
            tally.unchecked.append(
                f"types in {first_few(sorted(passed_over), 1)} and its callers, until the syntax is mended"
            )
        if project and any(edit.path not in passed_over for edit in group.edits):
            failure = _guarded(partial(self._ask_server, group, passed_over, written, deadline, tally))
            tally.unchecked += filter(None, [failure, group.failure])
        elif not project and (unparsed := [path for path, found in syntax.items() if found is None]):
            tally.unchecked.append(f"no checker for {first_few(unparsed, 1)}")
        result = group.review
        flagged = {problem.path for problem in result.added}
        for path, found in syntax.items():
            if found and found[2]:
                if path not in flagged and path not in result.checked:
                    tally.unchecked.append(unverified(path, found[2][0]))
            elif found is not None and path not in flagged and (found[0] or path not in result.checked):
                tally.checked.append("syntax")
                tally.added += found[0]
                tally.older += 0 if path in result.checked else found[1]
        tally.added += result.added
        tally.older += result.older

    def _ask_server(
        self, group: _Group, broken: set[str], written: bool, deadline: Deadline, tally: Assessment
    ) -> None:
        paths = [path for path in group.watched(lambda edit: edit.after) if path not in broken]
        if not paths:
            tally.notes.append("no other file mentions what was removed")
            return
        overlay = {} if written else overlay_of(self._edits)
        on_disk = tuple(edit.path for edit in self._edits) if written else ()
        with self._pool.consult(group.edits[0].path, deadline, overlay, on_disk) as documents:
            spec, report = documents.server.spec, report_on(documents, paths, deadline)
        changes = [_change(edit) for edit in group.edits]
        group.review = review(group.baseline, report, paths, changes, group.reach.renamed)
        _describe(group, spec, written, tally)


def _describe(group: _Group, spec: Server, written: bool, tally: Assessment) -> None:
    result = group.review
    edited = [edit.path for edit in group.edits if edit.after]
    flagged = {problem.path for problem in result.added}
    if flagged or set(result.checked) & set(edited or group.callers):
        tally.checked.append(spec.label)
    whys = [why for path, why in result.unchecked.items() if path not in flagged and (path in edited or not edited)]
    if whys:
        tally.unchecked.append(first_few(list(dict.fromkeys(whys)), 1))
    if len(edited) > limits.SERVER_OPEN_FILES:
        tally.unchecked.append(f"the edited files past the first {limits.SERVER_OPEN_FILES}")
    if spec.check_on_save and not result.built and result.checked:
        tally.unchecked.append(f"{spec.check_on_save} {'did not finish in time' if written else 'needs saved files'}")
    if result.undated:
        shown = "; ".join(each.shown for each in result.undated[:_UNDATED_SHOWN])
        tally.unchecked.append(f"{spec.name} had no report from before the edit")
        tally.notes.append(f"errors that may be old or new ({len(result.undated)}): {shown}")
    if total := len(group.callers):
        vouched = {*result.checked, *flagged} & set(group.callers) if spec.checks_types else set()
        done, files = total if result.built else len(vouched), "files" if total > 1 else "file"
        if done < total:
            tally.notes.append(f"checked {done} of {total:,} {files} that may use what changed")
        elif not flagged & set(group.callers):
            tally.notes.append(f"checked {total} other {files} that may use what changed")


def _guarded(step: Callable[[], None]) -> str:
    """Why the step failed, if it did. The edit may be on disk by now, and its reply must reach the caller."""
    try:
        step()
    except JadeError as failure:
        return failure.cause
    except Exception as fault:
        logging.getLogger("jade_mcp").exception("checking an edit")
        return f"a fault in Jade ({type(fault).__name__})"
    return ""


def _change(edit: FileEdit) -> TextChange:
    return TextChange(edit.path, edit.before.text if edit.before else None, edit.after.text if edit.after else None)


def _syntax(compilers: Compilers, edit: FileEdit) -> tuple[list[Problem], int, list[SyntaxProblem]] | None:
    """The syntax errors that the edit added, the number that it left, and what only a grammar objects to."""
    assert edit.after
    if (found := compilers.changes(edit.path, edit.before.text if edit.before else "", edit.after.text)) is None:
        return None
    lines = edit.after.lines
    errors = [Problem(edit.path, it.line, it.message, code=lines.line(it.line).strip()) for it in found.added]
    return errors, found.older, found.doubts
