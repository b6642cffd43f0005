"""What earlier runs found, and whether it still holds."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass

from jade_mcp.checks.model import Failure, Plan
from jade_mcp.checks.verdict import StepOutcome, Verdict
from jade_mcp.errors import first_few
from jade_mcp.workspace.workspace import Workspace

_KEPT = 5
_NAMED_CHANGES = 3
_VARIES_BETWEEN_RUNS = re.compile(r"0x[0-9a-f]+|@[0-9a-f]{5,}|/tmp/\S+|/var/folders/\S+|[\d.]+ ?m?s\b|:\d+")


def _identity(failure: Failure) -> tuple[str, ...]:
    """The same for a failure that an edit has only moved to another line."""
    path = failure.places[0].path if failure.places else ""
    return failure.test, failure.test_file, path, _VARIES_BETWEEN_RUNS.sub("", failure.message)


def _of_outcome(outcome: StepOutcome) -> list[Failure]:
    return [*outcome.failures, *(Failure("", (), name, file) for file, name in outcome.retry)]


def _known_failures(verdict: Verdict) -> list[Failure]:
    return [failure for outcome in verdict.outcomes for failure in _of_outcome(outcome)]


@dataclass(frozen=True)
class _Record:
    plan: Plan
    verdict: Verdict
    cursor: int


class Verdicts:
    """A worktree's latest verdicts, and the tests that are known to fail."""

    def __init__(self, workspace: Workspace) -> None:
        self._files = workspace.files
        self._records: dict[object, _Record] = {}
        self._first_seen: dict[tuple[str, ...], int] = {}
        self._failing: list[tuple[str, Failure]] = []
        self._lock = threading.Lock()

    def seen_before(self, failures: Iterable[Failure]) -> dict[Failure, int]:
        with self._lock:
            seen = {failure: self._first_seen.get(_identity(failure)) for failure in failures}
        return {failure: revision for failure, revision in seen.items() if revision is not None}

    def record(self, plan: Plan, verdict: Verdict, cursor: int) -> None:
        """`cursor` is that of the workspace's files when the job started."""
        shown = set(map(_identity, _known_failures(verdict)))
        failing = [
            (outcome.step.folder, failure)
            for outcome in verdict.outcomes
            for failure in _of_outcome(outcome)
            if failure.test or failure.test_file
        ]
        ran = bool(verdict.outcomes) and not any(outcome.missing for outcome in verdict.outcomes) and not plan.gaps
        # A run that stopped at the build says nothing of the tests that failed before it.
        ran_tests = bool(failing) or (plan.kind == "tests" and verdict.status in ("pass", "unavailable") and ran)
        with self._lock:
            earlier = self._records.pop(plan.key, None)
            retried = _known_failures(earlier.verdict) if earlier and (ran_tests or plan.kind != "tests") else []
            if ran_tests and plan.runs_every_known_failure:
                retried += [failure for _, failure in self._failing]
            mended = set(map(_identity, retried)) - shown
            self._first_seen = dict.fromkeys(shown, verdict.revision) | {
                identity: revision for identity, revision in self._first_seen.items() if identity not in mended
            }
            superseded = mended | shown
            self._failing = failing + [entry for entry in self._failing if _identity(entry[1]) not in superseded]
            self._records[plan.key] = _Record(plan, verdict, cursor)
            if len(self._records) > _KEPT:
                del self._records[next(iter(self._records))]

    def failing(self) -> list[tuple[str, Failure]]:
        """The tests that last failed, each with the folder that its run started in."""
        return list(self._failing)

    def lines(self) -> list[str]:
        """The last verdicts, newest first."""
        lines = []
        for record in reversed(list(self._records.values())):
            verdict = record.verdict
            changed = self.changed_since(record.cursor)
            state = f"no longer holds: {changed} changed" if changed else "holds"
            parts = [verdict.status, verdict.summary, record.plan.label, f"r{verdict.revision}", state]
            lines.append(" · ".join(filter(None, parts)))
        return lines

    def changed_since(self, cursor: int) -> str:
        """A short list of the files, empty if there are none."""
        return first_few(sorted(self._files.changes_since(cursor)[1]), _NAMED_CHANGES)
