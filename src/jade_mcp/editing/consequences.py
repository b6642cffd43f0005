"""What an edit broke: in the files it changed, and in their callers."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from jade_mcp import limits
from jade_mcp.editing.draft import FileEdit
from jade_mcp.editing.served import overlay_of
from jade_mcp.errors import JadeError, first_few
from jade_mcp.index.roles import is_prose
from jade_mcp.index.tally import Gap, Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callers import Reach
from jade_mcp.semantics.compilers import SyntaxChanges, unverified
from jade_mcp.semantics.coverage import MAY_USE, Coverage
from jade_mcp.semantics.diagnostics import conflicts_in
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Server
from jade_mcp.semantics.pool import ServedFolder
from jade_mcp.semantics.reports import Problem, Report, report_on
from jade_mcp.semantics.review import Review, TextChange, review
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.problems import is_harmless
from jade_mcp.workspace.source import Source

# The rest of the wait is kept for the report that matters most, the one after the edit.
_SHARE_BEFORE = 0.6
_UNDATED_SHOWN = 3
_HARMLESS = SyntaxChanges([], 0, [])
# Checking a few files past the limit costs less than leaving them to the caller.
_SLACK = 1.5
# Without the marks that a rename or its formatter may add.
_TOKEN = re.compile(r"[\w$]+|[^\s,:()]")


@dataclass
class Assessment:
    """What an edit broke. `checked` names the sources that vouch for it, and `tally` has what they did not cover.

    `others` counts the files that may use what changed, if all of them were checked and none has a new error.
    """

    tally: Tally
    checked: list[str] = field(default_factory=list)
    added: list[Problem] = field(default_factory=list)
    older: int = 0
    others: int = 0
    notes: list[str] = field(default_factory=list)
    # The edited files that hold no code, and so need no checker.
    documents: list[str] = field(default_factory=list)
    # Whether a longer wait for a server could have told more.
    ran_out: bool = False
    # What the edit's plan could not verify, which no later check can settle.
    planned: list[Gap] = field(default_factory=list)

    @property
    def unchecked(self) -> list[str]:
        return self.tally.gaps()


@dataclass
class _Group:
    """The edits that one server is asked about."""

    edits: list[FileEdit] = field(default_factory=list)
    reach: Reach = field(default_factory=Reach)
    callers: list[str] = field(default_factory=list)
    baseline: Report | None = None
    pushes: bool = False
    review: Review = field(default_factory=Review)

    @property
    def home(self) -> str:
        return self.edits[0].path

    @property
    def nearest_callers(self) -> list[str]:
        most = limits.CALLER_FILES_CHECKED
        return self.callers if len(self.callers) <= most * _SLACK else self.callers[:most]

    def watched(self, side: Callable[[FileEdit], Source | None]) -> list[str]:
        return [edit.path for edit in self.edits if side(edit)][: limits.SERVER_OPEN_FILES] + self.nearest_callers


class PendingCheck:
    """The check of an edit, begun before it is written. Until `after` it holds no lock; neither half raises."""

    def __init__(
        self,
        coverage: Coverage,
        edits: Sequence[FileEdit],
        tally: Tally | None = None,
        late: bool = False,
        patience: Deadline | None = None,
    ) -> None:
        """`tally` holds what the plan could not verify. With `late`, the edits are on disk already.

        `patience` takes the place of the usual wait for the servers.
        """
        self._patience = patience or Deadline(limits.DIAGNOSTICS_WAIT_SECONDS)
        self._coverage, self._pool, self._edits = coverage, coverage.pool, edits
        self._found = Assessment(tally or Tally(), planned=tally.unverified if tally else [])
        self._earlier = {edit.path: edit.before.text if edit.before else None for edit in edits} if late else {}
        self._groups: defaultdict[ServedFolder | None, _Group] = defaultdict(_Group)
        for edit in edits:
            self._pool.expect(edit.path, next(side.text for side in (edit.after, edit.before) if side))
            self._groups[self._pool.project_of(edit.path)].edits.append(edit)
        served = [group for project, group in self._groups.items() if project]
        for group in served:
            self._pool.warm(group.home)
            self._attempt(partial(self._find_callers, group))
        began, deadline = time.monotonic(), Deadline(self._patience.seconds * _SHARE_BEFORE, self._patience.cancelled)
        for group in served:
            guarded(partial(self._take_baseline, group, deadline))
        self._waited, self._baseline_is_late = time.monotonic() - began, not deadline.remaining

    def after(self, written: bool) -> Assessment:
        """Call once the edits are on disk or, with `written` false, in place of writing them."""
        deadline, found = Deadline(self._patience.seconds - self._waited, self._patience.cancelled), self._found
        for project, group in self._groups.items():
            self._attempt(partial(self._assess, project, group, written, deadline))
        found.checked = list(dict.fromkeys(found.checked))
        undated = any(group.review.undated for group in self._groups.values())
        ran_out = not deadline.remaining or (self._baseline_is_late and undated)
        found.ran_out = ran_out and any(self._groups) and bool(found.unchecked)
        return found

    @cached_property
    def _only_renames(self) -> bool:
        """Whether the edits only rename or move names whose every match the plan has accounted for."""
        names = self._found.tally.names

        def rest(source: Source | None) -> list[str] | None:
            return [token for token in _TOKEN.findall(source.text) if token not in names] if source else None

        if self._found.tally.followed:
            return True
        return bool(names) and all(rest(edit.before) == rest(edit.after) for edit in self._edits)

    def _attempt(self, step: Callable[[], None]) -> None:
        if failure := guarded(step):
            self._found.tally.doubt(failure)

    def _find_callers(self, group: _Group) -> None:
        edited = {edit.path for edit in self._edits}
        group.reach, group.callers = self._coverage.callers(group.edits, edited)

    def _take_baseline(self, group: _Group, deadline: Deadline) -> None:
        if paths := group.watched(lambda edit: edit.before):
            with self._pool.consult(group.home, deadline, self._earlier) as documents:
                group.pushes = documents.server.spec.diagnostics == "push"
                group.baseline = report_on(documents, paths, deadline, reuse=not self._earlier)

    def _assess(self, project: ServedFolder | None, group: _Group, written: bool, deadline: Deadline) -> None:
        found, tally, edited = self._found, self._found.tally, {edit.path for edit in self._edits}
        syntax = {edit.path: self._syntax(edit) for edit in group.edits if edit.after}
        if project:
            tally.expect(group.callers, MAY_USE)
            passed_over = self._passed_over(group, syntax)
            if any(edit.path not in passed_over for edit in group.edits):
                self._attempt(partial(self._ask_server, group, passed_over, written, deadline))
            else:
                tally.settle("checked", group.callers)  # The one doubt on the syntax speaks for them.
            if not self._only_renames:
                self._coverage.doubt_beyond(tally, group.home, group.reach, edited)
        else:
            found.documents = [path for path, changes in syntax.items() if changes is None and is_prose(path)]
            if unparsed := [path for path, changes in syntax.items() if changes is None and not is_prose(path)]:
                tally.doubt(f"no checker for {first_few(unparsed, 1)}")
            self._coverage.doubt_serverless(tally, group.edits, edited)
        result, afters = group.review, {edit.path: edit.after for edit in group.edits}
        flagged = {problem.path for problem in result.added}
        for path, changes in syntax.items():
            source, is_vouched = afters[path], path in result.checked
            if not changes or not source or path in flagged:
                continue
            if changes.doubts and not is_vouched:
                tally.doubt(unverified(path, changes.doubts[0]))
            elif not changes.doubts and (changes.added or not is_vouched):
                found.checked.append("syntax")
                found.added += [Problem(path, each.line, each.message) for each in changes.added]
                found.older += 0 if is_vouched else changes.older
                # In a large file this takes seconds, which a call that has used up its wait does not have.
                if not is_vouched and deadline.remaining:
                    found.older += self._older_syntax_errors(source, changes)
        # Two projects may share a caller.
        known = {problem[:3] for problem in found.added}
        found.added += [problem for problem in result.added if problem[:3] not in known]
        found.older += result.older

    def _syntax(self, edit: FileEdit) -> SyntaxChanges | None:
        """None if nothing checks this kind of file. In a file with conflicts, they are the only errors that count."""
        assert edit.after
        before = edit.before.text if edit.before else ""
        if now := conflicts_in(edit.path, edit.after.text):
            older = min(len(conflicts_in(edit.path, before)), len(now))
            return SyntaxChanges(now[older:], older, [])
        if is_harmless(edit.path, before, edit.after.text):
            return _HARMLESS
        return self._pool.compilers.changes(edit.path, before, edit.after.text)

    def _older_syntax_errors(self, source: Source, changes: SyntaxChanges) -> int:
        """Those that a look at the change alone has passed over. The grammar has none, but a checker is stricter."""
        language = language_of(source.path, source.text)
        is_open = changes is _HARMLESS and language and language.checker
        return len(self._pool.compilers.problems(source.path, source.text) or ()) if is_open else 0

    def _passed_over(self, group: _Group, syntax: dict[str, SyntaxChanges | None]) -> set[str]:
        """A language's own parser has the last word, and a server that pushes may never report on a broken file."""
        first = group.edits[0]
        language = language_of(first.path, first.after.text if first.after else "")
        has_last_word = language and (language.checker or group.pushes)
        broken = {path for path, changes in syntax.items() if has_last_word and changes and changes.added}
        conflicted = {edit.path for edit in group.edits if edit.after and conflicts_in(edit.path, edit.after.text)}
        for paths, mended in ((conflicted, "merge conflict is resolved"), (broken - conflicted, "syntax is mended")):
            if paths:
                self._found.tally.doubt(f"types in {first_few(sorted(paths), 1)} and its callers, until the {mended}")
        return broken | conflicted

    def _ask_server(self, group: _Group, broken: set[str], written: bool, deadline: Deadline) -> None:
        paths = [path for path in group.watched(lambda edit: edit.after) if path not in broken]
        if not paths:
            self._found.notes.append("no other file in its language mentions what was removed")
            return
        overlay, tally = {} if written else overlay_of(self._edits), self._found.tally
        on_disk = tuple(edit.path for edit in self._edits) if written else ()
        with self._pool.consult(group.home, deadline, overlay, on_disk) as documents:
            report, changes = report_on(documents, paths, deadline), [_change(edit) for edit in group.edits]
            result = group.review = review(group.baseline, report, paths, changes, group.reach.renamed)
            self._describe(group, documents.server.spec, written)
            self._account_for_callers(group, documents)
            if documents.server.spec.checks_types and not self._only_renames:
                _doubt_left_out(tally, documents, changes)
                passed = {*result.checked} - {problem.path for problem in result.added}
                in_order = [path for path in paths if path in passed]
                self._coverage.doubt_unresolved(tally, documents, group.reach, in_order, deadline)

    def _describe(self, group: _Group, spec: Server, written: bool) -> None:
        found, tally, result = self._found, self._found.tally, group.review
        edited = [edit.path for edit in group.edits if edit.after]
        flagged = {problem.path for problem in result.added}
        if flagged or set(result.checked) & set(edited or group.callers):
            found.checked.append(spec.label)
        whys = [why for path, why in result.unchecked.items() if path not in flagged and (path in edited or not edited)]
        if whys:
            tally.doubt(first_few(list(dict.fromkeys(whys)), 1))
        tally.doubt(f"past the first {limits.SERVER_OPEN_FILES} edited files", edited[limits.SERVER_OPEN_FILES :])
        if spec.check_on_save and not result.build_ended and result.checked:
            tally.doubt(f"{spec.check_on_save} {'did not finish in time' if written else 'needs saved files'}")
        if result.undated:
            shown = "; ".join(each.shown for each in result.undated[:_UNDATED_SHOWN])
            tally.doubt(f"{spec.name} had no report from before the edit")
            found.notes.append(f"errors that may be old or new ({len(result.undated)}): {shown}")

    def _account_for_callers(self, group: _Group, documents: Documents) -> None:
        spec, result, tally = documents.server.spec, group.review, self._found.tally
        flagged, asked = {problem.path for problem in result.added}, group.nearest_callers
        vouched = flagged | set(result.checked) if spec.checks_types else set()
        beyond = [path for path in group.callers[len(asked) :] if path not in vouched]
        if result.built:
            beyond = self._coverage.outside_build(documents, group.home, beyond)
        skipped = [path for path in asked if path not in vouched]
        all_checked = not skipped and not beyond
        if self._only_renames:
            # Where a member's name is not written, its type may yet stop fitting an interface.
            owners = {each.owner for name, each in group.reach.altered.items() if name in tally.names and each.owner}
            users = {path for owner in owners for path in self._coverage.index.files_with(owner)}
            skipped, beyond = ([path for path in paths if path in users] for paths in (skipped, beyond))
        tally.settle("checked", set(group.callers) - {*skipped, *beyond})
        tally.doubt(f"{MAY_USE}; {spec.name} did not check it", skipped)
        tally.doubt(f"{MAY_USE}; the nearest {len(asked)} of {len(group.callers):,} were checked", beyond)
        if all_checked and flagged.isdisjoint(group.callers):
            self._found.others += len(group.callers)


def _doubt_left_out(tally: Tally, documents: Documents, changes: Sequence[TextChange]) -> None:
    """A server finds no errors in the code that it leaves out, such as that for another system."""
    why = f"{documents.server.name} leaves this code out"
    for path, before, after in changes:
        for item in documents.reported.get(path, ()) if after else ():
            if after and re.search(documents.family.links.left_out, item.message):
                code = after[slice(*documents.addresses.span(path, item.range))]
                tally.doubt_at(why, [] if code in (before or "") else [(path, item.range.start.line + 1)])


def guarded(step: Callable[[], None]) -> str:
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
