"""Gets a server's diagnostics for given files, and only vouches for those that are provably about the current text."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import CANARY, Documents
from jade_mcp.semantics.pushes import Answer, pushed
from jade_mcp.semantics.waiting import OffProtocol
from jade_mcp.workspace.text import printable

_MESSAGE_LENGTH = 300
_SEVERITIES: dict[int | None, str] = {1: "error", 2: "warning", None: "error"}
# A cancelled check ends just before the one that replaces it begins.
_SETTLE_SECONDS = 0.15


class Problem(NamedTuple):
    """An error or a warning. `code` is the text of the line, and `raw` the diagnostic as the server sent it."""

    path: str
    line: int
    message: str
    severity: str = "error"
    code: str = ""
    raw: lsp.Diagnostic | None = None

    @property
    def summary(self) -> str:
        return self.message if len(self.message) <= _MESSAGE_LENGTH else self.message[: _MESSAGE_LENGTH - 1] + "…"

    @property
    def shown(self) -> str:
        return f"{self.path}:{self.line}: {'' if self.severity == 'error' else 'warning: '}{self.summary}"


@dataclass
class Report:
    """`built` is what the check of saved files found, in any file; None if there was no such check, or no time.

    `unbuilt` says why that check may not have reached some of the files that were asked about.
    """

    source: str
    problems: dict[str, list[Problem]] = field(default_factory=dict)
    unchecked: dict[str, str] = field(default_factory=dict)
    built: dict[str, list[Problem]] | None = None
    unbuilt: str = ""


def report_on(
    documents: Documents, paths: Sequence[str], deadline: Deadline, reuse: bool = False, saved: bool = True
) -> Report:
    """A file with problems may be `unchecked` too, if there could be more than the server told.

    With `reuse`, a file is not asked about again if nothing in the workspace has changed since its last report.
    Without `saved`, it does not wait for the check of saved files.
    """
    server = documents.server
    report = Report(server.name)
    paths = [path for path in paths if documents.texts.get(path)]
    documents.show(paths)
    if server.blind_spot:
        report.unchecked = dict.fromkeys(paths, server.blind_spot)
        return report
    if server.spec.diagnostics == "none":
        why = "checks only saved files" if server.spec.check_on_save else "reports no errors"
        report.unchecked = dict.fromkeys(paths, f"{server.name} {why}")
    else:
        known = documents.reported if reuse else {}
        report.problems = {path: _problems(documents, path, known[path], True) for path in paths if path in known}
        asked = documents.headers_first(path for path in paths if path not in known)
        answers = (pushed if server.spec.diagnostics == "push" else _pulled)(documents, asked, deadline)
        for path in asked:
            _record(report, documents, path, answers[path])
    if saved and server.spec.check_on_save and not documents.texts.drafts:
        report.built = _built(documents, deadline)
        report.unbuilt = _unbuilt(documents, report.built or {}, paths)
        if report.built is not None and server.spec.diagnostics == "none":
            report.unchecked = {}
    return report


def _record(report: Report, documents: Documents, path: str, answer: Answer) -> None:
    canary, items = answer
    if isinstance(items, Unavailable):
        report.unchecked[path] = items.cause
        return
    report.problems[path] = _problems(documents, path, items, marked=bool(canary))
    if canary and not any(canary in item.message for item in items) and not _ends_unreachable(documents, path, items):
        report.unchecked[path] = f"{report.source} skips {path} (excluded, or its project did not load)"
    elif (text := documents.texts.get(path)) and (unread := documents.server.adapter.unread_in(text)):
        report.unchecked[path] = unread
    else:
        documents.reported[path] = items


def _ends_unreachable(documents: Documents, path: str, items: Iterable[lsp.Diagnostic]) -> bool:
    """After a statement that ends the program, the canary is not an error but dead code."""
    line = documents.trailer_line(path) - 1
    return any(lsp.DiagnosticTag.Unnecessary in (item.tags or ()) and item.range.end.line >= line for item in items)


def _pulled(documents: Documents, paths: Sequence[str], deadline: Deadline) -> dict[str, Answer]:
    server = documents.server
    doubted = set(paths) - set(documents.reported) if server.spec.misses_dependents else set()
    planted = {path: documents.plant_canary(path, fresh=path in doubted) for path in paths}
    answers = server.adapter.diagnose(documents, paths, deadline)
    return {path: (planted[path], items) for path, items in zip(paths, answers, strict=True)}


def _built(documents: Documents, deadline: Deadline) -> dict[str, list[Problem]] | None:
    """Run the check of saved files. It comes last, since a server may drop a save that a change follows."""
    server = documents.server
    if documents.unsaved:
        server.checks_due = server.checks_begun + 1
        # A deleted file starts no check, but the open files that used it do.
        for path in documents.texts.of([*sorted(documents.unsaved), *documents.open]):
            server.client.text_document_did_save(lsp.DidSaveTextDocumentParams(documents.addresses.identify(path)))
    documents.unsaved.clear()

    def finished() -> bool:
        return server.checks_begun >= server.checks_due and not server.working_on(server.spec.check_on_save)

    while server.wait(finished, deadline):
        time.sleep(_SETTLE_SECONDS)
        if finished():
            published = {documents.addresses.relative(file): each for file, each in dict(server.published).items()}
            if None in published.values():
                raise OffProtocol(server.name)
            return {
                path: _problems(documents, path, each.diagnostics, marked=False)
                for path, each in published.items()
                if each and each.diagnostics and not is_absolute(path) and documents.texts.get(path)
            }
    return None


def _unbuilt(documents: Documents, built: Mapping[str, list[Problem]], paths: Sequence[str]) -> str:
    spec = documents.server.spec
    if documents.server.check_fails:
        return f"{spec.check_on_save} fails before it reaches the code"

    def library(path: str) -> str | None:
        match = re.match(spec.library, path) if spec.library else None
        return match[0] if match else None

    failing = sorted(path for path, found in built.items() if any(each.severity == "error" for each in found))
    compiled = set(map(library, failing))
    behind = [path for path in paths if path not in failing and library(path) not in compiled - {None}]
    blocker = next(filter(library, failing), None)
    return f"{spec.check_on_save} may not get past the errors in {blocker}" if behind and blocker else ""


def _problems(documents: Documents, path: str, items: Iterable[lsp.Diagnostic], marked: bool) -> list[Problem]:
    lines, canary_line = documents.addresses.lines(path), documents.trailer_line(path)
    problems = []
    for item in items:
        line, severity = item.range.start.line + 1, _SEVERITIES.get(item.severity)
        is_canary = (marked and line == canary_line) or CANARY.search(item.message)
        if severity and not is_canary and not documents.addresses.is_false_alarm(path, item):
            line = max(1, min(line, lines.count))
            problems.append(Problem(path, line, _message(documents, item), severity, lines.line(line).strip(), item))
    return sorted(problems, key=lambda problem: problem[:4])


def _message(documents: Documents, item: lsp.Diagnostic) -> str:
    text = documents.addresses.unstaged(printable(item.message))
    if detail := documents.server.spec.needless_detail:
        text = text.partition(detail)[0]
    # A line with no word in it only underlines the one above.
    return "; ".join(" ".join(line.split()) for line in text.split("\n") if re.search(r"\w", line))
