"""The current problems of some files, and the quick fixes on offer for them."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.callers import Reach
from jade_mcp.semantics.compilers import unverified
from jade_mcp.semantics.coverage import MAY_USE, Coverage, Sides
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.pool import ServedFolder
from jade_mcp.semantics.reports import Problem, Report, report_on
from jade_mcp.semantics.review import review
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.problems import syntax_problems
from jade_mcp.workspace.conflicts import conflict_lines

_PROBLEMS_WITH_FIXES = 20
_FIXES_PER_PROBLEM = 3
_DECLARING_FILES_OPENED = 5
# These hide a problem or write a stub; they mend nothing.
_NO_FIX = re.compile(r"(?i)\b(?:ignore|suppress|disable|generate|create|noqa|add all)\b|SuppressWarnings")


class Fix(NamedTuple):
    """The id is made of the problem and the title, so it holds across calls, restarts and edits elsewhere."""

    id: str
    title: str
    problem: Problem
    action: lsp.CodeAction


@dataclass
class Findings:
    """`tally` counts as checked the files that a server, or for data files their parser, vouches for."""

    problems: list[Problem] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # The unchanged files that were checked, or should have been, because they may use what changed.
    callers: set[str] = field(default_factory=set)

    @property
    def unchecked(self) -> list[str]:
        return self.tally.gaps()


class Diagnostics:
    """Asks each file's server for its problems, and checks the syntax of the files that none vouches for."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage, self._workspace = coverage, coverage.workspace
        self._index, self._pool = coverage.index, coverage.pool

    def of(self, paths: Sequence[str], deadline: Deadline | None = None, fixes: bool = False) -> Findings:
        deadline, findings, most = (
            deadline or Deadline(limits.SERVER_WAIT_SECONDS),
            Findings(),
            limits.SERVER_OPEN_FILES,
        )
        findings.tally.doubt(f"past the first {most} files", paths[most:])
        groups: defaultdict[ServedFolder | None, list[str]] = defaultdict(list)
        for path in paths[:most]:
            source = self._workspace.peek(path)
            if not source:
                findings.tally.doubt(self._workspace.unseen().get(path, "not text"), [path])
            elif conflicts := conflicts_in(path, source.text):
                findings.problems += [Problem(path, each.line, each.message) for each in conflicts]
                findings.sources.append("syntax")
                findings.tally.doubt("until the merge conflict is resolved", [path])
            else:
                groups[self._pool.project_of(path)].append(path)
        for project, group in groups.items():
            try:
                vouched = self._ask(group, deadline, findings, fixes) if project else set()
            except Unavailable as failure:
                vouched = set()
                findings.tally.doubt(failure.cause)
            for path in (path for path in group if path not in vouched):
                self._parse(path, findings, served=project is not None)
        return findings

    def add_callers(self, findings: Findings, changes: Sequence[Sides], deadline: Deadline) -> None:
        """Add the errors that these changes, which are on disk, have caused in the files that did not change."""
        changed, tally = {path for path, *_ in changes}, findings.tally
        groups: defaultdict[ServedFolder | None, list[Sides]] = defaultdict(list)
        for path, before, after in changes:
            if not (after and conflicts_in(path, after.text)):
                groups[self._pool.project_of(path)].append((path, before, after))
        self._coverage.doubt_serverless(tally, groups.pop(None, []), changed)
        for group in groups.values():
            reach, callers = self._coverage.callers(group, changed)
            callers = [path for path in callers if path not in findings.callers]
            findings.callers.update(callers)
            tally.expect(callers, MAY_USE)
            self._coverage.doubt_beyond(tally, group[0][0], reach, changed)
            try:
                if callers:
                    self._ask_callers(findings, group, reach, callers, deadline)
            except Unavailable as failure:
                tally.doubt(failure.cause)

    def fixes(
        self, documents: Documents, problems: Sequence[Problem], deadline: Deadline, most: int = _FIXES_PER_PROBLEM
    ) -> list[Fix]:
        """`problems` must be the server's latest."""
        problems = sorted(problems, key=lambda problem: problem.severity != "error")[:_PROBLEMS_WITH_FIXES]
        if not problems or not documents.server.capabilities.code_action_provider:
            return []
        documents.remove_trailers()
        questions = []
        for problem in problems:
            assert problem.raw
            where = problem.raw.range
            documents.add([problem.path, *self._declaring(documents, problem.path, where)])
            context = lsp.CodeActionContext([problem.raw], only=[lsp.CodeActionKind.QuickFix])
            questions.append(lsp.CodeActionParams(documents.addresses.identify(problem.path), where, context))
        answers = documents.server.ask_all(documents.server.client.text_document_code_action, questions, deadline)
        return list(_offered(problems, [() if isinstance(each, Unavailable) else each or () for each in answers], most))

    def _declaring(self, documents: Documents, path: str, where: lsp.Range) -> list[str]:
        """A server that does not index only offers imports from the files that it has seen."""
        text = documents.texts.get(path)
        if not text or documents.server.spec.indexes:
            return []
        name = text.text[slice(*documents.addresses.span(path, where))]
        declaring = self._index.declaring(name) if name.isidentifier() else []
        return list(filter(documents.serves, declaring))[:_DECLARING_FILES_OPENED]

    def _ask(self, paths: list[str], deadline: Deadline, findings: Findings, fixes: bool) -> set[str]:
        with self._pool.consult(paths[0], deadline) as documents:
            spec, report, tally = documents.server.spec, report_on(documents, paths, deadline), findings.tally
            problems = current_problems(report, paths)
            findings.problems += problems
            for why in report.unchecked.values():
                tally.doubt(why)
            vouched = {path for path in paths if path not in report.unchecked}
            tally.settle("checked", vouched)
            if vouched or problems:
                findings.sources.append(spec.label)
            if spec.check_on_save and report.built is None and vouched:
                tally.doubt(f"{spec.check_on_save} did not finish in time")
            elif report.unbuilt:
                tally.doubt(report.unbuilt)
            if fixes:
                findings.fixes += self.fixes(documents, problems, deadline)
        return vouched | {problem.path for problem in problems}

    def _ask_callers(
        self, findings: Findings, changes: Sequence[Sides], reach: Reach, callers: list[str], deadline: Deadline
    ) -> None:
        home, tally, asked = changes[0][0], findings.tally, callers[: limits.CALLER_FILES_DIAGNOSED]
        with self._pool.consult(home, deadline) as documents:
            spec, report = documents.server.spec, report_on(documents, asked, deadline)
            errors = [each for each in current_problems(report, callers) if each.severity == "error"]
            # A build's errors are worth knowing however old they are. A server may have thousands of old ones.
            if errors and report.built is None:
                documents.sync(deadline, {path: before.text if before else None for path, before, _ in changes})
                failing = list(dict.fromkeys(each.path for each in errors))
                before = report_on(documents, failing, deadline, saved=False)
                result = review(before, report, failing, [], reach.renamed)
                errors = result.added + result.undated
                documents.sync(deadline)
            vouched = [path for path in asked if path not in report.unchecked and spec.checks_types]
            beyond = callers[len(asked) :]
            if report.built is not None and not report.unbuilt:
                beyond = self._coverage.outside_build(documents, home, beyond)
            tally.settle("checked", {*vouched, *callers[len(asked) :]} - set(beyond))
            tally.doubt(f"{MAY_USE}; the nearest {len(asked)} of {len(callers):,} were checked", beyond)
            # These are all new, where the changed files' own may be old.
            findings.problems[:0] = errors
            findings.sources += [spec.label] if vouched or errors else []
            passed = [path for path in vouched if all(each.path != path for each in errors)]
            self._coverage.doubt_unresolved(tally, documents, reach, passed, deadline)

    def _parse(self, path: str, findings: Findings, served: bool) -> None:
        source = self._workspace.peek(path)
        found = self._pool.compilers.problems(path, source.text) if source else None
        if found and not found[0].sure:
            findings.tally.doubt(unverified(path, found[0]))
        elif found is not None:
            findings.problems += [Problem(path, each.line, each.message) for each in found]
            findings.sources.append("syntax")
            findings.tally.settle("checked", [] if served else [path])
        elif not served:
            findings.tally.doubt(f"no checker for {path}")


def conflicts_in(path: str, text: str) -> list[SyntaxProblem]:
    """One problem for each block of conflict markers, but for those that a string of valid code holds."""
    lines = conflict_lines(text)
    return (
        [SyntaxProblem(line, "merge conflict") for line in lines] if lines and syntax_problems(path, text) != [] else []
    )


def current_problems(report: Report, paths: Sequence[str]) -> list[Problem]:
    """The server's own problems, then the build's on the other lines: both report many of the same."""
    problems = [problem for path in paths for problem in report.problems.get(path, ())]
    taken = {(problem.path, problem.line, problem.severity) for problem in problems}
    from_build = (problem for path in paths for problem in (report.built or {}).get(path, ()))
    problems += [problem for problem in from_build if (problem.path, problem.line, problem.severity) not in taken]
    return sorted(problems, key=lambda problem: problem[:3])


def _offered(
    problems: Sequence[Problem], answers: Sequence[Sequence[lsp.Command | lsp.CodeAction]], most: int
) -> Iterator[Fix]:
    repeats: Counter[str] = Counter()
    for problem, answer in zip(problems, answers, strict=True):
        actions = (each for each in answer if isinstance(each, lsp.CodeAction) and not each.disabled)
        usable = {
            action.title: action
            for action in sorted(actions, key=lambda action: not action.is_preferred)
            if (action.edit or action.data is not None) and not _NO_FIX.search(action.title)
        }
        for title, action in list(usable.items())[:most]:
            identity = "\0".join((problem.path, problem.message, problem.code, title))
            repeats[identity] += 1
            digest = hashlib.sha256(f"{identity}{repeats[identity]}".encode(errors="replace")).hexdigest()
            yield Fix(f"fix-{digest[:6]}", " ".join(title.split()), problem, action)
