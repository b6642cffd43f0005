"""A shell command that is saved nowhere, run as a job whose writes are journalled."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.checks.discovery import read_tree
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.jobs import Job, Jobs
from jade_mcp.checks.model import Plan, Run, Step
from jade_mcp.checks.places import Locator
from jade_mcp.checks.verdict import StepOutcome, Verdict, judge_step
from jade_mcp.errors import BadArgument, Cancelled, JadeError, NotFound
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import typed_command
from jade_mcp.workspace.recording import Recorder
from jade_mcp.workspace.workspace import Workspace

_GRACE_SECONDS = 1
_LABEL_CHARACTERS = 80
# Nobody is there to write a commit message, so git takes the one that it proposes.
_NO_EDITOR = {"GIT_EDITOR": "true"}


@dataclass
class OneOffCommands:
    """Starts the commands of `run`. Unlike a check, none is ever joined, replaced or remembered as a verdict."""

    _workspace: Workspace
    _jobs: Jobs
    _environments: Environments
    _recorder: Recorder
    _caches_checked_at: int = 0

    def start(self, command: str, cwd: str, stdin: str) -> Job:
        if "\0" in command or not command.strip():
            raise BadArgument("command must be a shell command, with no NUL character")
        folder = self._workspace.resolve(cwd)
        if not (self._workspace.root / folder).is_dir():
            raise NotFound(f"cwd must be a folder, and there is none at {folder}")
        env = self._environments.variables(folder) | _NO_EDITOR
        argv = typed_command(command, self._environments.programs.tool_environment()["PATH"])
        step = Step(argv, folder, command, env=env, feed=stdin.encode("utf-8", "replace"))
        plan = Plan("command", (step,), declared=True, scope=("run",))
        job = self._jobs.add(plan, self._workspace.root, self._workspace.revision, lambda: "")
        threading.Thread(target=self._work, args=(job, step), name=job.id, daemon=True).start()
        return job

    def _work(self, job: Job, step: Step) -> None:
        verdict = Verdict("FAIL", "Jade failed while running it", revision=job.revision)
        try:
            shown = " ".join(step.shown.split())[:_LABEL_CHARACTERS]
            with self._recorder.recording("run", f"run {shown}") as job.written:
                started, status = time.time(), self._execute(job, step)
            verdict = self._judged(job, step, status, started)
            self._workspace.journal.log("job", f"{job.id} · {verdict.status} · {verdict.summary} · {shown}")
        except JadeError as error:
            verdict = Verdict("unavailable", "", gaps=[error.cause], revision=job.revision)
        except Exception:
            logging.getLogger("jade_mcp").exception("%s failed", job.id)
        finally:
            job.finish(verdict)

    def _execute(self, job: Job, step: Step) -> int | None:
        if (cursor := self._workspace.files.last_cursor) != self._caches_checked_at:
            self._environments.drop_stale_caches()
            self._caches_checked_at = cursor
        with suppress(Cancelled):
            deadline = Deadline(limits.JOB_SECONDS, job.stopping)
            deadline.slice()  # It may have been cancelled while the snapshot was taken.
            return self._environments.children.run(
                step.argv,
                cwd=self._workspace.root / step.folder,
                env=step.env,
                feed=step.feed,
                timeout=deadline,
                merged=True,
                on_output=job.output.write,
                grace=_GRACE_SECONDS,
            ).status
        return None

    def _judged(self, job: Job, step: Step, status: int | None, started: float) -> Verdict:
        if job.stop_reason and status is None:
            return Verdict("FAIL", f"stopped: {job.stop_reason}", revision=job.revision)
        if status is None:
            return Verdict("timed out", f"killed after {limits.JOB_SECONDS:g} s", revision=job.revision)
        outcome = StepOutcome(step, status, failed=status != 0)
        if status and job.output.size > limits.WHOLE_OUTPUT_BYTES:
            run = Run(status, job.output.text(), started, Locator(read_tree(self._workspace), step.folder))
            outcome = judge_step(job.plan, step, run, self._environments.toolchains)
        summary = f"exit {status}" if status >= 0 else f"killed by signal {-status}"
        return Verdict("FAIL" if status else "pass", summary, [outcome], revision=job.revision)
