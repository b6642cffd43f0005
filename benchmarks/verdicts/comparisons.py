"""Each scope of `run_tests` beside what the project's own command gave. A comparison lists what does not agree."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from benchmarks.driver import Peer
from benchmarks.verdicts.oracle import OwnRun, Test

Verdict = dict[str, Any]
_OUTCOMES = ("passed", "failed", "skipped")


def run_tests(jade: Peer, **arguments: str) -> Verdict:
    while True:
        verdict = json.loads(jade.call("run_tests", {**arguments, "timeoutSeconds": 300, "budget": 20_000}))
        if verdict.get("status") != "running":
            return verdict


def total(verdict: Verdict) -> int:
    return sum(verdict.get(outcome, 0) for outcome in _OUTCOMES)


def same_tests(verdict: Verdict, tests: Sequence[Test]) -> list[str]:
    """A test whose subtests fail counts once for each in Jade, so failures are compared by name."""
    counts = Counter(test.outcome for test in tests)
    wrong = [
        f"{verdict.get(outcome, 0)} {outcome}, not {counts[outcome]}"
        for outcome in ("passed", "skipped")
        if verdict.get(outcome, 0) != counts[outcome]
    ]
    if verdict.get("failed", 0) < counts["failed"]:
        wrong.append(f"{verdict.get('failed', 0)} failed, not {counts['failed']}")
    return wrong + _false_failures(verdict, tests)


def full_run(verdict: Verdict, own: OwnRun) -> list[str]:
    return _status(verdict, bool(own.status)) + same_tests(verdict, own.tests)


def one_file(verdict: Verdict, own: OwnRun, file: str, is_exact: bool) -> list[str]:
    """Where the report does not give every test's file, at least those that are known to be in it must run."""
    tests = [test for test in own.tests if test.file == file]
    status = _status(verdict, any(test.outcome == "failed" for test in tests))
    return status + (same_tests(verdict, tests) if is_exact else _between(verdict, len(tests) or 1, len(own.tests) - 1))


def one_name(verdict: Verdict, own: OwnRun, name: str) -> list[str]:
    tests = [test for test in own.tests if _plain(name) in _plain(test.suite + test.name)]
    may_fail = any(test.outcome == "failed" for test in tests)
    status = _false_failures(verdict, tests) if may_fail else _status(verdict, False)
    return status + _between(verdict, 1, len(tests))


def impact(verdict: Verdict, before: OwnRun, own: OwnRun) -> list[str]:
    """For a fault that the project's command notices. `before` is its run without the fault."""
    names, old = _failed_names(verdict), before.having("failed")
    wrong = _status(verdict, True)
    if names and all(any(_is_called(test, name) for test in old) for name in names):
        wrong.append("shows only old failures")
    # A run that fails may have stopped early, and then it does not list all the tests.
    if not before.status and verdict.get("passed", 0) > len(before.tests):
        wrong.append(f"{verdict['passed']} passed, of {len(before.tests)}")
    # Jade may go on where the project's command stopped, so a failure is false only if that command saw the test pass.
    for name in names:
        if {test.outcome for test in own.tests if _is_called(test, name)} == {"passed"}:
            wrong.append(f"{name} failed only for Jade")
    return wrong


def failed_again(verdict: Verdict, first: Verdict) -> list[str]:
    fewer = verdict.get("failed", 0) < first.get("failed", 0)
    return _status(verdict, True) + ([f"{verdict.get('failed', 0)} failed, not {first['failed']}"] if fewer else [])


def breaks(before: OwnRun, own: OwnRun) -> bool:
    """Whether the project's own command notices the fault."""
    return bool(own.status) and (not before.status or not set(own.having("failed")) <= set(before.having("failed")))


def _status(verdict: Verdict, fails: bool) -> list[str]:
    wanted = "FAIL" if fails else "pass"
    return [] if verdict["status"] == wanted else [f"{verdict['status']}, not {wanted}"]


def _between(verdict: Verdict, least: int, most: int) -> list[str]:
    return [] if least <= total(verdict) <= most else [f"{total(verdict)} ran, not {least} to {most}"]


def _failed_names(verdict: Verdict) -> list[str]:
    return [item["test"] for item in verdict.get("items", ()) if item.get("test")]


def _false_failures(verdict: Verdict, tests: Sequence[Test]) -> list[str]:
    failed = [test for test in tests if test.outcome == "failed"]
    false = (name for name in _failed_names(verdict) if not any(_is_called(test, name) for test in failed))
    return [f"{name} failed only for Jade" for name in false]


def _is_called(test: Test, name: str) -> bool:
    """The two spell the way to a test differently, but both hold its own name."""
    return _plain(name).endswith(_plain(test.name)) or _plain(test.name).endswith(_plain(name))


def _plain(name: str) -> str:
    return re.sub(r"\W", "", name)
