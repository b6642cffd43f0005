"""Gets a server's diagnostics for given files, and only vouches for those that are provably about the current text."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jade_mcp.errors import JadeError
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.pushes import Answer, names, pushed
from jade_mcp.semantics.waiting import Declined, NotReady
from jade_mcp.workspace.text import printable

_MESSAGE_LENGTH = 300
_DEAD_CODE = 1
_SEVERITIES = {1: "error", 2: "warning", None: "error"}
_TSSERVER_SEVERITIES = {"error": 1, "warning": 2}
# A cancelled check ends just before the one that replaces it begins.
_SETTLE_SECONDS = 0.15


class Problem(NamedTuple):
    """`code` is the text of the line. `raw` is the diagnostic as the server sent it."""

    path: str
    line: int
    message: str
    severity: str = "error"
    code: str = ""
    raw: Any = None

    @property
    def summary(self) -> str:
        return self.message if len(self.message) <= _MESSAGE_LENGTH else self.message[: _MESSAGE_LENGTH - 1] + "…"

    @property
    def shown(self) -> str:
        return f"{self.path}:{self.line}: {'warning: ' * (self.severity != 'error')}{self.summary}"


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
    paths = [path for path in paths if documents.text(path)]
    documents.show(paths)
    if server.handicap:
        report.unchecked = dict.fromkeys(paths, server.handicap)
        return report
    if server.spec.diagnostics == "none":
        only_saved = f"{server.name} checks only saved files" * bool(server.spec.check_on_save)
        report.unchecked = dict.fromkeys(paths, only_saved or f"{server.name} reports no errors")
    else:
        known = documents.reported if reuse else {}
        report.problems = {path: _problems(documents, path, known[path], True) for path in paths if path in known}
        asked = documents.headers_first(path for path in paths if path not in known)
        answers = (pushed if server.spec.diagnostics == "push" else _pulled)(documents, asked, deadline)
        for path in asked:
            _record(report, documents, path, *answers[path])
    if saved and server.spec.check_on_save and not documents.drafted:
        report.built = _built(documents, deadline)
        report.unbuilt = _unbuilt(documents, report.built or {}, paths)
        if report.built is not None and server.spec.diagnostics == "none":
            report.unchecked = {}
    return report


def _record(report: Report, documents: Documents, path: str, canary: str, items: Any) -> None:
    try:
        if isinstance(items, JadeError):
            raise items
        with documents.reading_reply():
            report.problems[path] = _problems(documents, path, items, marked=bool(canary))
            if canary and not names(items, canary) and not _ends_unreachable(documents, path, items):
                report.unchecked[path] = f"{report.source} skips {path} (excluded, or its project did not load)"
            else:
                documents.reported[path] = items
    except (Declined, NotReady) as failure:
        report.unchecked[path] = failure.cause


def _ends_unreachable(documents: Documents, path: str, items: Iterable[Any]) -> bool:
    """After a final `raise` or `exit()` the canary is not an error, but dead code."""
    line = documents.trailer_line(path) - 1
    return any(_DEAD_CODE in (item.get("tags") or ()) and item["range"]["end"]["line"] >= line for item in items)


def _pulled(documents: Documents, paths: Sequence[str], deadline: Deadline) -> dict[str, Answer]:
    spec = documents.server.spec
    doubted = set(paths) - set(documents.reported) if spec.misses_dependents else set()
    canaries = {path: documents.mark(path, fresh=path in doubted) for path in paths}
    ask = _ask_tsserver if spec.diagnostics == "tsserver" else _pull
    answers = ask(documents, canaries, deadline)
    return {path: (canaries[path], items) for path, items in zip(paths, answers, strict=True)}


def _pull(documents: Documents, canaries: Mapping[str, str], deadline: Deadline) -> list[Any]:
    questions = [documents.identify(path) for path in canaries]
    answers = documents.server.ask_all("textDocument/diagnostic", questions, deadline)
    return [answer.get("items") if isinstance(answer, dict) else answer for answer in answers]


def _ask_tsserver(documents: Documents, canaries: Mapping[str, str], deadline: Deadline) -> list[Any]:
    questions = [
        {"command": "typescript.tsserverRequest", "arguments": [kind, {"file": documents.uri(path)}]}
        for path in canaries
        for kind in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync")
    ]
    answers = documents.server.ask_all("workspace/executeCommand", questions, deadline)
    with documents.reading_reply():
        return [
            next((answer for answer in pair if isinstance(answer, JadeError)), None)
            or [_from_tsserver(item) for answer in pair for item in answer["body"]]
            for pair in zip(answers[::2], answers[1::2], strict=True)
        ]


def _from_tsserver(item: Mapping[str, Any]) -> dict[str, Any]:
    where = {side: {"line": item[side]["line"] - 1, "character": item[side]["offset"] - 1} for side in ("start", "end")}
    severity = _TSSERVER_SEVERITIES.get(item["category"], 4)
    return {"range": where, "message": item["text"], "code": item["code"], "severity": severity, "source": "typescript"}


def _built(documents: Documents, deadline: Deadline) -> dict[str, list[Problem]] | None:
    server = documents.server

    documents.save()

    def finished() -> bool:
        return server.checks_begun >= documents.checks_due and not server.working_on(server.spec.check_on_save)

    while server.wait(finished, deadline):
        time.sleep(_SETTLE_SECONDS)
        if finished():
            published = {documents.relative(file): each for file, each in dict(server.published).items()}
            with documents.reading_reply():
                return {
                    path: _problems(documents, path, each.items, marked=False)
                    for path, each in published.items()
                    if each.items and not path.startswith("/") and documents.text(path)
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


def _problems(documents: Documents, path: str, items: Iterable[Any], marked: bool) -> list[Problem]:
    text = documents.text(path)
    assert text
    canary_line = documents.trailer_line(path)
    problems = []
    for item in items:
        line, severity = item["range"]["start"]["line"] + 1, _SEVERITIES.get(item.get("severity"))
        if severity and not (marked and line == canary_line) and "jade_canary_" not in str(item["message"]):
            line = max(1, min(line, text.lines.count))
            problems.append(
                Problem(path, line, _message(documents, item), severity, text.lines.line(line).strip(), item)
            )
    return sorted(problems, key=lambda problem: problem[:4])


def _message(documents: Documents, item: Mapping[str, Any]) -> str:
    message = item["message"]
    text = documents.unstaged(printable(message["value"] if isinstance(message, dict) else message))
    # The folders searched for a module are long, and differ between the workspace and the stage.
    text = text.partition("Looked in these locations")[0]
    # A line with no word in it only underlines the one above.
    return "; ".join(" ".join(line.split()) for line in text.split("\n") if re.search(r"\w", line))
