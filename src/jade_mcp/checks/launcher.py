"""Runs plans as jobs, each in a thread of its own."""

import contextlib
import logging
import shutil
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from jade_mcp import limits
from jade_mcp.checks.discovery import read_tree
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.held_command import HeldCommand
from jade_mcp.checks.jobs import Job, Jobs, Output, stop_all
from jade_mcp.checks.model import Failure, Plan, Results, Route, Run, Step, cause_and_step
from jade_mcp.checks.narrowing import TEACH_IT
from jade_mcp.checks.places import Locator
from jade_mcp.checks.roll_call import RollCall, call_roll, naming_notes
from jade_mcp.checks.verdict import StepOutcome, Verdict, conclude, judge_step, tail_of
from jade_mcp.checks.verdicts import Verdicts
from jade_mcp.errors import Cancelled, JadeError
from jade_mcp.platform.deadline import Deadline
from jade_mcp.workspace.config import PROJECT_FILE
from jade_mcp.workspace.recording import Recorder
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

_POLL_SECONDS = 0.05
_GRACE = 1  # seconds
_CLEAN_UP_SECONDS = 10
_LAST_LINES = 3
_QUOTED_FAILURES = 500
_QUOTED_CONTEXT = 3
_OUT_OF_TIME = "out of time"


@dataclass
class JobLauncher:
    """Starts a worktree's jobs, follows their steps and records their verdicts."""

    _workspace: Workspace
    _jobs: Jobs
    _environments: Environments
    _verdicts: Verdicts
    _recorder: Recorder
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def busy(self) -> bool:
        return any(not job.done.is_set() for job in self._jobs.in_worktree(self._workspace.root))

    def start(self, plan: Plan) -> tuple[Job, bool]:
        """The job, and whether it is new: a twin is joined if no file has changed and nobody has had its verdict."""
        with self._lock:
            self._workspace.files.refresh(thorough=True)
            cursor = self._workspace.files.cursor
            twins = [job for job in self._jobs.in_worktree(self._workspace.root) if job.plan.key == plan.key]
            earlier = twins[-1] if twins else None
            if earlier and not (earlier.delivered or earlier.stop_reason or earlier.changes()):
                return earlier, False
            job = self._jobs.add(
                plan, self._workspace.root, self._workspace.revision, lambda: self._verdicts.changed_since(cursor)
            )
            # A declared command may be half-way through a migration, so it is waited for instead.
            if earlier and not plan.declared:
                earlier.stop(f"replaced by {job.id}")
        threading.Thread(target=self._work, args=(job, cursor, twins), name=job.id, daemon=True).start()
        return job, True

    def close(self) -> None:
        stop_all(self._jobs.in_worktree(self._workspace.root))

    def _work(self, job: Job, cursor: int, earlier: list[Job]) -> None:
        verdict = Verdict("FAIL", "Jade failed while running it", revision=job.revision)
        try:
            while not job.stop_reason and not all(twin.done.wait(_POLL_SECONDS) for twin in earlier):
                pass
            with self._recorder.recording("job", job.id) as job.written:
                verdict = self._run(job)
            if not job.stop_reason:
                self._verdicts.record(job.plan, verdict, cursor)
            parts = [job.id, verdict.status, verdict.summary, job.plan.label]
            self._workspace.journal.log("job", " · ".join(filter(None, parts)))
        except JadeError as error:
            verdict = Verdict("unavailable", "", gaps=[cause_and_step(error)], revision=job.revision)
        except Exception:
            logging.getLogger("jade_mcp").exception("%s failed", job.id)
        finally:
            job.finish(verdict)

    def _run(self, job: Job) -> Verdict:
        plan, outcomes = job.plan, []
        deadline = Deadline(limits.JOB_SECONDS, job.stopping)
        make_private(self._workspace.cache)
        for step in plan.steps:
            if not job.stop_reason:
                outcomes += self._run_through(job, step, deadline)
            # Each generator may build on what the one before it wrote.
            if job.stop_reason or (plan.kind == "codegen" and outcomes[-1].failed):
                break
        total = Results.total(outcome.results for outcome in outcomes)
        all_told = all(outcome.results for outcome in outcomes) and not (plan.gaps or job.stop_reason)
        roll = call_roll(plan.asked, total) if all_told else RollCall()
        status, summary = conclude(plan, outcomes, roll)
        if job.stop_reason == _OUT_OF_TIME:
            status, summary = "timed out", f"killed after {limits.JOB_SECONDS:g} s"
        elif job.stop_reason:
            status, summary = "FAIL", f"stopped: {job.stop_reason}"
        gaps = [*plan.gaps, *(outcome.missing for outcome in outcomes if outcome.missing), *roll.gaps]
        named = total.passed_tests or total.skipped_tests
        changed = self._workspace.git.changed_paths() if named and not self._workspace.git.problem else []
        notes = [*dict.fromkeys(total.notes), *naming_notes(total, plan.asked, changed, self._workspace), *roll.notes]
        verdict = Verdict(status, summary, outcomes, gaps, job.revision, notes=notes, left_out=roll.left_out)
        seen = self._verdicts.seen_before(verdict.failures)
        return replace(verdict, seen_before=seen, source_lines=self._source_lines(verdict.failures))

    def _run_through(self, job: Job, step: Step, deadline: Deadline) -> list[StepOutcome]:
        """The step, with those that it leads to."""
        if step.route:
            return self._run_route(job, step, step.route, deadline)
        outcomes = [self._run_step(job, step, deadline)]
        for later in step.then() if outcomes[0].results else ():
            if not job.stop_reason:
                later = replace(later, source=step.source, inherited=step.inherited)
                outcomes += self._run_through(job, later, deadline)
        return outcomes

    def _run_route(self, job: Job, step: Step, route: Route, deadline: Deadline) -> list[StepOutcome]:
        """Once every start of the runner has been reached, its results are the verdict, whatever follows."""
        job.step, output, started = step, Output(), time.time()
        outcomes: list[StepOutcome] = []

        def keep(data: bytes) -> None:
            output.write(data)
            job.output.write(data)

        held = HeldCommand(step, route, self._environments, keep)
        try:
            while steps := held.next_steps(deadline):
                done = [outcome for each in steps for outcome in self._run_through(job, each, deadline)]
                outcomes += done
                held.release(int(any(outcome.failed and outcome.results != Results() for outcome in done)))
            if held.status is None:
                job.stop(_OUT_OF_TIME)
        except JadeError as error:
            return [*outcomes, StepOutcome(step, None, missing="" if job.stop_reason else cause_and_step(error))]
        finally:
            held.finish(0 if job.stop_reason else _CLEAN_UP_SECONDS)
        # A start of the runner that had no share of the selection is no failure.
        if outcomes := [each for each in outcomes if each.results != Results() or each.failures] or outcomes[:1]:
            if held.status and held.reached_runner < route.runner_starts and not any(each.failed for each in outcomes):
                last_words = " ".join(tail_of(output.text()).split("\n")[-_LAST_LINES:])
                cause = f"the command exited with {held.status} before it came to the rest of its tests: {last_words}"
                outcomes.append(StepOutcome(step, held.status, missing=cause))
            return outcomes
        if held.status == 0 and held.reached_runner:
            return [StepOutcome(step, 0, results=Results())]
        if held.status == 0:
            return [StepOutcome(step, 0, missing=f"`{step.label}` ended without starting the runner. {TEACH_IT}")]
        run = Run(held.status or 1, output.text(), started, Locator(read_tree(self._workspace), step.folder))
        step = replace(step, note="The command failed before it came to the tests.")
        return [judge_step(job.plan, step, run, self._environments.toolchains)]

    def _run_step(self, job: Job, step: Step, deadline: Deadline) -> StepOutcome:
        job.step, output = step, Output()
        if len(job.plan.steps) > 1:
            job.output.write(f"$ {step.label}\n".encode("utf-8", "replace"))

        def keep(data: bytes) -> None:
            data = step.decoder.feed(data) if step.decoder else data
            output.write(data)
            job.output.write(data)

        try:
            if step.prepare:
                job.step = step = replace(step.prepare(step, job.stopping), inherited=step.inherited, via=step.via)
            if step.scratch:
                step.scratch.mkdir(parents=True, exist_ok=True)
                (step.scratch / "input").write_bytes(step.feed)
            folder = self._workspace.root / step.folder
            if not folder.is_dir():
                return StepOutcome(
                    step, None, missing=f"the folder {step.folder} does not exist. Correct its area in {PROJECT_FILE}."
                )
            self._environments.drop_stale_caches()
            env = self._environments.of_step(step)
            for toolchain in self._environments.toolchains if job.plan.kind == "tests" else ():
                env |= toolchain.test_variables(env)
            started = time.time()
            status = None
            with contextlib.suppress(Cancelled):
                status = self._environments.children.run(
                    step.argv, cwd=folder, env=env, timeout=deadline, merged=True, on_output=keep, grace=_GRACE
                ).status
            keep(b"")
            if status is None or job.stop_reason:
                job.stop(_OUT_OF_TIME)  # An earlier reason stands.
                return StepOutcome(step, None, failed=True, tail=tail_of(output.text()))
            self._workspace.files.refresh(thorough=True)
            locator = Locator(read_tree(self._workspace), step.folder)
            run = Run(status, output.text(), started, locator)
            return judge_step(job.plan, step, run, self._environments.toolchains)
        except JadeError as error:
            return StepOutcome(step, None, missing="" if job.stop_reason else cause_and_step(error))
        finally:
            if step.scratch:
                shutil.rmtree(step.scratch, ignore_errors=True)

    def _source_lines(self, failures: Iterable[Failure]) -> dict[str, dict[int, str]]:
        """Quoted now, since the files may have changed by the time the verdict is asked for."""
        wanted: dict[str, set[int]] = {}
        for failure in list(failures)[:_QUOTED_FAILURES]:
            for path, line in failure.places:
                wanted.setdefault(path, set()).update(range(max(line - _QUOTED_CONTEXT, 1), line + _QUOTED_CONTEXT + 1))
        quoted = {}
        for path, numbers in wanted.items():
            if source := self._workspace.peek(path):
                quoted[path] = {number: source.lines.line(number) for number in numbers if number <= source.lines.count}
        return quoted
