"""What a finished job comes to."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from jade_mcp.checks.model import Failure, Plan, Results, Run, Status, Step, TestIdentity
from jade_mcp.checks.reports.declarations import with_declaration
from jade_mcp.checks.reports.problems import find_problems
from jade_mcp.checks.reports.summaries import read_summaries
from jade_mcp.checks.roll_call import RollCall
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.index.roles import is_test
from jade_mcp.workspace.config import PROJECT_FILE

NOT_FOUND = r"^\S*sh: (?:line )?(?:\d+: )?(\S+): (?:command )?not found$"
_NOT_FOUND_STATUS = 127
_INSTALL = "Install the project's dependencies, or put it on PATH."
_MOST_PLACED = 200
_BLAME_CHARACTERS = 200_000
_TELLS_OF_A_PASS = re.compile(r"(?i)^(?!.*(?:fail|not ok|error)).*\b(?:ok|pass(?:ed)?)\b")
_TAIL_LINES = 20
_TAIL_CHARACTERS = 1000


@dataclass(frozen=True)
class StepOutcome:
    """One step. `exit_status` is None if Jade stopped it, or could not start it."""

    step: Step
    exit_status: int | None
    failed: bool = False
    results: Results | None = None
    failures: Sequence[Failure] = ()
    tail: str = ""
    missing: str = ""
    retry: Sequence[TestIdentity] = ()  # what failed, where the output is that of a runner that Jade does not know


@dataclass(frozen=True)
class Verdict:
    """How a job ended, with what a reply needs to show it."""

    status: Status
    summary: str
    outcomes: Sequence[StepOutcome] = ()
    gaps: Sequence[str] = ()
    revision: int = 0
    # The revision at which an earlier run first showed a failure.
    seen_before: dict[Failure, int] = field(default_factory=dict)
    source_lines: dict[str, dict[int, str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    left_out: Collection[str] = ()  # chosen files that the project's command does not run

    @property
    def failures(self) -> list[Failure]:
        return [failure for outcome in self.outcomes for failure in outcome.failures]


def tail_of(output: str) -> str:
    lines = [line.rstrip() for line in output[-8 * _TAIL_CHARACTERS :].split("\n") if line.strip()]
    tail = "\n".join(lines[-_TAIL_LINES:])
    if len(tail) <= _TAIL_CHARACTERS:
        return tail
    return tail[-_TAIL_CHARACTERS:].partition("\n")[2] or "…" + tail[-_TAIL_CHARACTERS:]


def judge_step(plan: Plan, step: Step, run: Run, toolchains: Sequence[Toolchain]) -> StepOutcome:
    runs_tests = plan.kind == "tests"
    for toolchain in toolchains:
        if reason := toolchain.why_nothing_ran(plan, step, run):
            return StepOutcome(step, run.status, missing=reason)
    results = step.read(run)
    if results is None and (runs_tests or run.status):
        results = read_summaries(run.output, run.locator, toolchains)
    step = replace(step, shown=results.command) if results and results.command else step
    failures = list(results.failures) if results else []
    retry: list[TestIdentity] = []
    # A command that ends in `|| true` exits with 0.
    failed = (run.status != 0 and not (results and results.excused)) or bool(results and (results.failed or failures))
    tail = tail_of(run.output)
    if failed and not failures and not (results and results.passed) and not plan.declared:
        patterns = [NOT_FOUND] if run.status == _NOT_FOUND_STATUS else []
        for pattern in patterns + [pattern for toolchain in toolchains for pattern in toolchain.missing]:
            if absent := re.search(pattern, tail, re.MULTILINE):
                return StepOutcome(step, run.status, missing=f"{absent[1]} is not installed ({step.label}). {_INSTALL}")
    if failed and not any(failure.places for failure in failures):
        failures += find_problems(run.output, run.locator, toolchains)
    if results == Results() and any(run.status == toolchain.no_tests_status for toolchain in toolchains):
        tail = ""
    if (
        failed
        and runs_tests
        and step.source == PROJECT_FILE
        and not any(each.test or each.test_file for each in failures)
    ):
        retry = [step.subject] if any(step.subject) else [(path, "") for path in _blamed_files(run)]
    if not runs_tests and not (results and results.failed):
        results = None
    failures[:_MOST_PLACED] = [with_declaration(failure, run.locator) for failure in failures[:_MOST_PLACED]]
    # The tests nearest to the change say most about it.
    rank = {test: at for at, (test, _) in enumerate(plan.reasons)}
    failures.sort(key=lambda failure: rank.get(failure.test_file, len(rank)) if failure.test else -1)
    return StepOutcome(step, run.status, failed, results, failures, tail, retry=retry)


def _blamed_files(run: Run) -> list[str]:
    """The test files that the output names, other than on a line that tells of a pass."""
    lines = (line for line in run.output[-_BLAME_CHARACTERS:].split("\n") if not _TELLS_OF_A_PASS.search(line))
    printed = dict.fromkeys(
        word for line in lines for word in re.findall(r"[\w./-]{1,300}\.\w+", line[:_TAIL_CHARACTERS])
    )
    return list(dict.fromkeys(path for path in map(run.locator.path, printed) if path and is_test(path)))


def conclude(plan: Plan, outcomes: Sequence[StepOutcome], roll: RollCall | None = None) -> tuple[Status, str]:
    """The status, and the counts that go with it."""
    roll = roll or RollCall()
    failed = [outcome for outcome in outcomes if outcome.failed]
    total = Results.total(outcome.results for outcome in outcomes)
    counts = {"failed": total.failed, "passed": total.passed, "skipped": total.skipped}
    tally = ", ".join(f"{number:,} {word}" for word, number in counts.items() if number)
    ran = [outcome for outcome in outcomes if not outcome.missing]
    uncounted = total.uncounted or any(outcome.results is None for outcome in ran)
    nothing_ran = plan.kind == "tests" and bool(ran) and not (total.passed or total.failed or uncounted)
    if failed:
        problems = [failure for outcome in failed for failure in outcome.failures if not failure.test]
        errors = sum(not problem.warning for problem in problems)
        crash = "and a crash may have kept others from running" if total.crashed else ""
        if total.failed:
            return "FAIL", ", ".join(filter(None, [tally, crash]))
        if problems:
            number, noun = (errors, "error") if errors else (len(problems), "warning")
            return "FAIL", ", ".join(filter(None, [f"{number:,} {noun}{'s' if number > 1 else ''}", tally, crash]))
        exit_status = _exit_words(failed[0].exit_status or 0)
        return "FAIL", ", ".join(filter(None, ["no test ran" if nothing_ran else "", exit_status, tally, crash]))
    if roll.left_out and nothing_ran and not total.skipped:
        return "unavailable", "no test ran"
    if plan.gaps or len(ran) < len(outcomes) or (roll.gaps and not nothing_ran):
        return "unavailable", f"only part could run{': ' + tally if tally else ''}" if ran else ""
    if nothing_ran:
        return "FAIL", ", ".join(filter(None, ["no test ran", tally]))
    if plan.kind == "tests" and uncounted:
        return "pass", f"{tally}, and others that gave no count" if tally else "exit 0, with no count of tests"
    return "pass", tally


def _exit_words(status: int) -> str:
    return f"exit {status}" if status >= 0 else f"killed by signal {-status}"
