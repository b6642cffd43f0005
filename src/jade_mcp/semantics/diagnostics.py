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
from jade_mcp.index.index import Index
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.compilers import unverified
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.pool import Pool, ServedFolder
from jade_mcp.semantics.reports import Problem, Report, report_on
from jade_mcp.workspace.workspace import Workspace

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
    """`checked` counts the files that a server, or for data files their parser, vouches for."""

    problems: list[Problem] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    checked: int = 0


class Diagnostics:
    """Asks each file's server for its problems, and checks the syntax of the files that none vouches for."""

    def __init__(self, workspace: Workspace, index: Index, pool: Pool) -> None:
        self._workspace, self._index, self._pool = workspace, index, pool

    def of(self, paths: Sequence[str], deadline: Deadline | None = None, fixes: bool = False) -> Findings:
        deadline, findings = deadline or Deadline(limits.SERVER_WAIT_SECONDS), Findings()
        groups: defaultdict[ServedFolder | None, list[str]] = defaultdict(list)
        for path in paths:
            groups[self._pool.project_of(path)].append(path)
        for project, group in groups.items():
            try:
                vouched = self._ask(group, deadline, findings, fixes) if project else set()
            except Unavailable as failure:
                vouched = set()
                findings.unchecked.append(failure.cause)
            for path in (path for path in group if path not in vouched):
                self._parse(path, findings, served=project is not None)
        for said in (findings.sources, findings.unchecked):
            said[:] = dict.fromkeys(said)
        return findings

    def fixes(self, documents: Documents, problems: Sequence[Problem], deadline: Deadline) -> list[Fix]:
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
        return list(_offered(problems, [() if isinstance(each, Unavailable) else each or () for each in answers]))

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
            spec, report = documents.server.spec, report_on(documents, paths, deadline)
            problems = current_problems(report, paths)
            findings.problems += problems
            findings.unchecked += report.unchecked.values()
            vouched = {path for path in paths if path not in report.unchecked}
            findings.checked += len(vouched)
            if vouched or problems:
                findings.sources.append(spec.label)
            if spec.check_on_save and report.built is None and vouched:
                findings.unchecked.append(f"{spec.check_on_save} did not finish in time")
            elif report.unbuilt:
                findings.unchecked.append(report.unbuilt)
            if fixes:
                findings.fixes += self.fixes(documents, problems, deadline)
        return vouched | {problem.path for problem in problems}

    def _parse(self, path: str, findings: Findings, served: bool) -> None:
        source = self._workspace.peek(path)
        found = self._pool.compilers.problems(path, source.text) if source else None
        if found and not found[0].sure:
            findings.unchecked.append(unverified(path, found[0]))
        elif found is not None:
            findings.problems += [Problem(path, each.line, each.message) for each in found]
            findings.sources.append("syntax")
            findings.checked += not served
        elif not served:
            findings.unchecked.append(f"no checker for {path}")


def current_problems(report: Report, paths: Sequence[str]) -> list[Problem]:
    """The server's own problems, then the build's on the other lines: both report many of the same."""
    problems = [problem for path in paths for problem in report.problems.get(path, ())]
    taken = {(problem.path, problem.line, problem.severity) for problem in problems}
    from_build = (problem for path in paths for problem in (report.built or {}).get(path, ()))
    problems += [problem for problem in from_build if (problem.path, problem.line, problem.severity) not in taken]
    return sorted(problems, key=lambda problem: problem[:3])


def _offered(problems: Sequence[Problem], answers: Sequence[Sequence[lsp.Command | lsp.CodeAction]]) -> Iterator[Fix]:
    repeats: Counter[str] = Counter()
    for problem, answer in zip(problems, answers, strict=True):
        actions = (each for each in answer if isinstance(each, lsp.CodeAction) and not each.disabled)
        usable = {
            action.title: action
            for action in sorted(actions, key=lambda action: not action.is_preferred)
            if (action.edit or action.data is not None) and not _NO_FIX.search(action.title)
        }
        for title, action in list(usable.items())[:_FIXES_PER_PROBLEM]:
            identity = "\0".join((problem.path, problem.message, problem.code, title))
            repeats[identity] += 1
            digest = hashlib.sha256(f"{identity}{repeats[identity]}".encode(errors="replace")).hexdigest()
            yield Fix(f"fix-{digest[:6]}", " ".join(title.split()), problem, action)
