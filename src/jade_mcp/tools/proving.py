"""`apply` with `prove`: runs the tests as they were, as edited without the fix, and with it."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Never

from jade_mcp.checks.jobs import Job
from jade_mcp.checks.model import Failure, Plan, Results
from jade_mcp.checks.proof import Proof, judge_proof, without_case
from jade_mcp.checks.scopes import symbols_changed
from jade_mcp.checks.verdict import StepOutcome, Verdict
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Outcome
from jade_mcp.errors import Cancelled, JadeError, first_few
from jade_mcp.index.roles import Role, role_of
from jade_mcp.index.tally import Tally
from jade_mcp.platform.paths import is_under, joined
from jade_mcp.tools.base import Call
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.reply import Item, counted, dotted, prose
from jade_mcp.tools.validation import await_verdict, disturbance
from jade_mcp.tools.verdict_reply import VerdictReply, VerdictResult, unavailable_reply, verdict_reply
from jade_mcp.workspace.disk import Change

_NAMED = 5
_FILES_NAMED = 3
_MESSAGE_BYTES = 140
_SERVER_WAS_SILENT = re.compile(r"did not \w+ in time|is (?:not installed|still|busy)|^may use what changed(?:;|$)")


class Prover:
    """Stages one edit, and judges it by its tests. `seconds` is how long each run is waited for."""

    def __init__(self, selectors: Sequence[str], seconds: float, call: Call) -> None:
        self._selectors, self._seconds, self._call = selectors, seconds, call
        self._checking = call.worktree.checking
        self._test_paths: list[str] = []
        self._brings_tests = False
        self._changed: dict[str, Sequence[str]] = {}
        self._original: Verdict | None = None
        self._without_fix: Verdict | None = None
        self._doubt = ""
        self._proved_in: list[str] = []

    def first(self, draft: Draft) -> Sequence[Change]:
        """Runs the tests as they are, which alone tells an old failure from one that the edit to the tests makes."""
        edits, splitter, changes = {edit.path: edit for edit in draft.edits()}, self._checking.splitter, draft.changes()
        sources = {path: (edit.before, edit.after) for path, edit in edits.items()}
        parts = (splitter.test_part(change, *sources.get(change.path, (None, None))) for change in changes)
        early = [part for part in parts if part]
        # A new file that holds both code and tests is written with the fix, and its tests are run then.
        with_own_tests = [it.path for it in changes if not it.before and it not in early]
        self._test_paths = [*(part.path for part in early if part.after), *with_own_tests]
        written = [edit.after for edit in edits.values() if edit.after and edit.path in self._test_paths]
        self._brings_tests = any(map(splitter.will_hold_tests, written))
        self._changed = {path: symbols_changed(*both) for path, both in sources.items()}
        new_text = "".join(source.text for source in written)
        # What the edit itself brings cannot be asked for yet.
        known = [it for it in self._selectors if not self._is_brought(it, new_text)]
        self._original = self._without_fix = self._run(self._plan(known))
        if early == changes:
            self._doubt = "the edits change only tests"
        return () if self._doubt else early

    def between(self) -> None:
        self._without_fix = self._run(self._plan(self._selectors, only_existing=True))

    def conclude(self) -> VerdictReply:
        """Runs the tests with the fix on disk. It never refuses, since the caller must still hear of the edits."""
        try:
            plan = self._plan(self._selectors)
        except JadeError as error:
            plan = Plan("tests", gaps=(error.cause,))
        if not plan.steps:
            reply = unavailable_reply(plan.gaps or ["no test was found to run. Name some in tests."])
            return replace(reply, headline=f"unproved · {reply.headline.removeprefix('unavailable · ')}")
        job, _ = self._checking.launcher.start(plan)
        job.wording = self._reply
        reply = await_verdict(job, self._seconds, self._call, "Call run_tests for the verdict.")
        if self._call.cancelled.is_set():
            job.stop("cancelled")
        return reply

    def vouched_for(self, outcome: Outcome) -> Outcome:
        """Where the tests' build has compiled a file, it is no news that a language server was silent on it."""
        found, left = outcome.assessment, Tally()

        def is_compiled(path: str) -> bool:
            return self._checking.splitter.is_compiled_for(path, self._proved_in)

        # By the name alone, since code in a folder of examples or documents needs a checker too.
        roles = {edit.path: role_of(edit.path.rpartition("/")[2]) for edit in outcome.edits if edit.after}
        code = [path for path, role in roles.items() if role in (Role.SOURCE, Role.TEST)]
        if not found or not code or not all(map(is_compiled, code)):
            return outcome
        for why, path, line in found.tally.unverified:
            if not _SERVER_WAS_SILENT.search(why) or (path and not is_compiled(path)):
                left.doubt_at(why, [(path, line)])
        if len(left.unverified) == len(found.tally.unverified):
            return outcome
        return replace(outcome, assessment=replace(found, tally=left, checked=[*found.checked, "the tests' build"]))

    def _is_brought(self, selector: str, new_text: str) -> bool:
        path, _, name = selector.partition("::")
        if any(is_under(it, joined("", path)) for it in self._test_paths):
            return bool(name) or not self._exists(path)
        return "/" not in path and selector.replace("::", ".").rpartition(".")[2] in new_text and not self._exists(path)

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._call.worktree.workspace.root / path)

    def _plan(self, selectors: Sequence[str], only_existing: bool = False) -> Plan:
        splitter, scopes = self._checking.splitter, self._checking.test_scopes
        absent = [path for path in self._test_paths if not self._exists(path)] if only_existing else []
        files = list(filter(splitter.is_test, self._test_paths))
        named = [selector for selector in selectors if selector.split("::")[0] not in absent]
        if not files and not named:
            return Plan("tests") if self._selectors or self._brings_tests else scopes.reaching(self._changed)
        plan = scopes.selected([*files, *named])
        if not plan.gaps:
            return plan
        # Some runners cannot choose tests by their file.
        chosen = [*(path for path in files if scopes.selected([path]).steps), *named]
        if len(chosen) == len(files) + len(named) or (chosen and not named):
            return plan
        return scopes.selected(chosen) if chosen else scopes.reaching(self._changed)

    def _run(self, plan: Plan) -> Verdict | None:
        if not plan.steps:
            return None
        job, _ = self._checking.launcher.start(plan)
        await_verdict(job, self._seconds, self._call)
        if job.verdict:
            return job.verdict
        job.stop("it outlasted the wait of apply")
        job.done.wait()
        if self._call.cancelled.is_set():
            raise Cancelled("the call was cancelled; nothing was written")
        self._doubt = f"without the fix, the tests did not end in {self._seconds:g} s (timeoutSeconds)"
        return None

    def _reply(self, job: Job, verdict: Verdict) -> VerdictReply:
        proof = judge_proof(self._original, self._without_fix, verdict, self._doubt)
        # Old failures are only named, unless one of them may be what the fix was for.
        was_the_target = proof.status == "unproved" and not proof.idle
        hidden = () if was_the_target else proof.already_failing
        outcomes = [_without(outcome, hidden) for outcome in verdict.outcomes]
        # What the earlier runs of this call saw is no news.
        plain = verdict_reply(job, replace(verdict, outcomes=outcomes, seen_before={}))
        data = VerdictResult(**(plain.data or {}))
        data["status"] = "FAIL" if proof.status == "FAIL" else verdict.status
        passed = counted(data["passed"], "test passes", "tests pass") if data.get("passed") else ""
        results = Results.total(outcome.results for outcome in verdict.outcomes)
        asked = [path for each in job.plan.asked for path in each.files]
        files = sorted({file for file, _ in results.passed_tests if file} or asked)
        if passed and files:
            passed += f" in {', '.join(files) if len(files) <= _FILES_NAMED else counted(len(files), 'file')}"
        self._proved_in = files if proof.status == "proved" else []
        if proof.status == "FAIL":
            reason = dotted(*_blame(proof)) or verdict.summary
            return replace(
                plain, headline=dotted("FAIL", reason, job.id), items=[*_findings(proof), *plain.items], data=data
            )
        details = plain.items if was_the_target and verdict.failures else prose(f"not run: {it}" for it in verdict.gaps)
        headline = dotted(proof.status, proof.doubt, passed, disturbance(job))
        return replace(plain, headline=headline, items=[*_findings(proof), *details], notes=job.plan.notes, data=data)


def _without(outcome: StepOutcome, hidden: Sequence[Failure]) -> StepOutcome:
    left = [failure for failure in outcome.failures if failure not in hidden]
    return replace(outcome, failures=left, failed=outcome.failed and bool(left or not outcome.failures))


def _blame(proof: Proof) -> Iterator[str]:
    failing = "failing" if proof.doubt else "still failing"
    for what, names in (("broke", proof.broke), (failing, proof.still_failing)):
        if names:
            yield f"{what}: {_listed(names, proof, 3)}"
    if proof.doubt and proof.still_failing:
        yield proof.doubt


def _findings(proof: Proof) -> list[Item[Never]]:
    lines = []
    if proof.fixed:
        names = _listed([failure.test for failure in proof.fixed], proof, _NAMED)
        lines.append(f"failed without the fix, passes with it: {names}{_quoted(proof.fixed[0].message)}")
    if proof.unbuilt:
        names = _listed(proof.unbuilt, proof, _NAMED)
        lines.append(f"did not compile or load without the fix, passes with it: {names}{_quoted(proof.build_error)}")
    if proof.idle:
        lines.append(f"new, and passes without the fix too: {_listed(proof.idle, proof, _NAMED)}")
    if old := [failure.test or failure.test_file for failure in proof.already_failing]:
        lines.append(f"already failing: {_listed(old, proof, 2 * _NAMED)}")
    return prose(lines)


def _listed(names: Sequence[str], proof: Proof, most: int) -> str:
    """Several cases of one test are named once, and counted."""
    cases, totals = Counter(map(without_case, dict.fromkeys(names))), Counter(map(without_case, set(proof.ran)))
    groups = {
        test: f"{test} ({count} of {max(totals[test], count)} cases)" for test, count in cases.items() if count > 1
    }
    return first_few(list(dict.fromkeys(groups.get(without_case(name), name) for name in names)), most)


def _quoted(message: str) -> str:
    # Spaces within a line stay as they are, since they may be the very difference.
    first = " ".join(line.strip() for line in message.split("\n") if line.strip() and not line.startswith("? "))
    return f" ({clip(first, _MESSAGE_BYTES)})" if first else ""
