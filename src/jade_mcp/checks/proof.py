"""Whether tests show that a fix works: their results before the edit, without the fix, and with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from jade_mcp.checks.model import Failure, Results, TestIdentity
from jade_mcp.checks.verdict import Verdict
from jade_mcp.errors import first_few


@dataclass
class Proof:
    """What three runs of the same tests come to. `doubt` says why a fix is unproved, or a failure undated."""

    status: Literal["proved", "unproved", "FAIL"] = "unproved"
    doubt: str = ""
    fixed: list[Failure] = field(default_factory=list)  # as they failed without the fix
    # Tests that pass now, and did not compile or load without the fix; and the error that they met.
    unbuilt: list[str] = field(default_factory=list)
    build_error: str = ""
    ran: list[str] = field(default_factory=list)  # all that passed or failed with the fix
    idle: list[str] = field(default_factory=list)  # new, and passing without the fix
    broke: list[str] = field(default_factory=list)
    still_failing: list[str] = field(default_factory=list)
    already_failing: list[Failure] = field(default_factory=list)


class _Round:
    """One run. A missing verdict is a run with no tests."""

    def __init__(self, verdict: Verdict | None) -> None:
        self.results = Results.total(outcome.results for outcome in verdict.outcomes) if verdict else Results()
        self.failures = [failure for failure in verdict.failures if not failure.warning] if verdict else []
        self.failed = {(failure.test_file, failure.test): failure for failure in self.failures if failure.test}
        self.passed = dict.fromkeys(test for test in self.results.passed_tests if test not in self.failed)
        self.reported = {*self.failed, *self.passed, *self.results.skipped_tests}
        self.names_passes = len(self.results.passed_tests) >= self.results.passed and not self.results.uncounted
        self.names_passes &= all(outcome.results for outcome in verdict.outcomes) if verdict else True


def judge_proof(original: Verdict | None, without_fix: Verdict | None, with_fix: Verdict, doubt: str = "") -> Proof:
    """`doubt` says why there is no run without the fix, if there is none."""
    old, bare, final = _Round(original), _Round(without_fix), _Round(with_fix)
    proof = Proof(ran=_names([*final.passed, *final.failed]))
    for test, failure in final.failed.items():
        if test in old.failed and test not in bare.passed:
            proof.already_failing.append(failure)
        elif test in bare.passed or (test in old.passed and test not in bare.failed):
            proof.broke.append(failure.test)
        else:
            proof.still_failing.append(failure.test)
    # A test file that does not load, for the same reason as before, is an old failure too.
    unloaded = {(failure.test_file, failure.message) for failure in old.failures if not failure.test}
    proof.already_failing += [
        it for it in final.failures if it.test_file and not it.test and (it.test_file, it.message) in unloaded
    ]
    proof.idle = _names([test for test in bare.passed if test in final.passed and test not in old.reported])
    if not old.names_passes or (original and not old.reported and old.failures):
        proof.idle = []  # Which tests are new is not known.
    # Where a log only counts the passes, a test that is no longer among the failures is taken to be one of them.
    more_passed = with_fix.status == "pass" or final.results.passed > bare.results.passed
    counted_only = not final.names_passes and more_passed and final.results.skipped <= bare.results.skipped
    for test, failure in bare.failed.items():
        if test in final.passed or (counted_only and test not in final.reported):
            proof.fixed.append(failure)
    errors = [
        it
        for it in bare.failures
        if (it.test_file, it.test) not in final.reported and it not in (*proof.fixed, *proof.already_failing)
    ]
    if without_fix and without_fix.status == "FAIL" and (errors or not bare.reported) and not bare.results.crashed:
        absent = [test for test in final.passed if test not in bare.reported]
        proof.unbuilt = _names([test for test in absent if test not in old.reported] or absent)
        proof.build_error = errors[0].message if errors else ""
        if counted_only and not bare.failed and not proof.unbuilt:
            if any(error.test_file for error in errors):
                proof.unbuilt = list(dict.fromkeys(error.test_file for error in errors if error.test_file))
            else:
                proof.fixed.append(Failure(proof.build_error or without_fix.summary, test="the test command"))
    # A table of cases needs only one that fails without the fix.
    proving = {without_case(name) for name in (*(failure.test for failure in proof.fixed), *proof.unbuilt)}
    proof.idle = [name for name in proof.idle if without_case(name) not in proving]
    lost = [test for test in bare.passed if test not in final.reported] if final.names_passes else []
    lost += [test for test in final.results.skipped_tests if _is_skipped_by_fix(test, bare, final)]
    if proof.broke or proof.still_failing or _has_failed_otherwise(with_fix, proof.already_failing):
        proof.status, proof.doubt = "FAIL", doubt if without_fix is None else ""
    elif doubt or with_fix.status == "unavailable" or with_fix.gaps:
        proof.doubt = doubt or "not all of the tests could run"
    elif lost:
        proof.doubt = f"with the fix, {first_few(_names(lost), 3)} did not run"
    elif proof.fixed or proof.unbuilt:
        proof.status = "proved"
    else:
        proof.doubt = "no test went from failing to passing"
    return proof


def _is_skipped_by_fix(test: TestIdentity, bare: _Round, final: _Round) -> bool:
    """Two tests may share a name, with one of them always skipped."""
    return (test in bare.passed or test in bare.failed) and test not in final.passed and test not in final.failed


def _has_failed_otherwise(verdict: Verdict, old: Sequence[Failure]) -> bool:
    """By a build error, a time-out or a bare exit status, which the old failures do not account for."""
    reported = Results.total(outcome.results for outcome in verdict.outcomes).failures
    unexplained = any(it.failed and not any(failure in old for failure in it.failures) for it in verdict.outcomes)
    unloaded = {failure.test_file for failure in old if not failure.test}
    unbuilt = any(not failure.test and failure.test_file not in unloaded for failure in reported)
    return unexplained or unbuilt or verdict.status == "timed out" or (verdict.status == "FAIL" and not old)


def without_case(name: str) -> str:
    """The test that `test[case]` or `Test/case` is one case of."""
    match = re.fullmatch(r"([\w.:#]+)(?:\[.*\]|/\S+)", name, re.DOTALL)
    return match[1] if match else name


def _names(tests: Sequence[TestIdentity]) -> list[str]:
    return [name for _, name in tests]
