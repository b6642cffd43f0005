"""Runs a plan, waits for it as long as the caller allows, and words the answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jade_mcp import limits
from jade_mcp.checks.jobs import Job
from jade_mcp.checks.model import Plan
from jade_mcp.checks.scopes import symbols_changed
from jade_mcp.checks.verdict import Verdict
from jade_mcp.editing.draft import FileEdit
from jade_mcp.errors import JadeError, first_few
from jade_mcp.platform.deadline import Deadline
from jade_mcp.tools.base import Arguments, Call
from jade_mcp.tools.reply import dotted
from jade_mcp.tools.verdict_reply import VerdictReply, running_reply, unavailable_reply, verdict_reply
from jade_mcp.workspace.commands import canonical_kind

REPEAT_THE_CALL = "Repeat this call to wait for it."
_PROGRESS_SECONDS = 1
_FILES_LISTED = 100


def _kind(given: Any) -> Any:
    return canonical_kind(given) if isinstance(given, str) else given


Kind = Annotated[Literal["build", "typecheck", "tests", "lint", "codegen"], BeforeValidator(_kind)]


class WaitArguments(Arguments):
    wait: bool = True
    timeout_seconds: float | None = Field(None, ge=0)

    @property
    def seconds(self) -> float | None:
        """None is the default wait, which is also what 0 means."""
        return (self.timeout_seconds or None) if self.wait else 0


def await_verdict(job: Job, seconds: float | None, call: Call, again: str = REPEAT_THE_CALL) -> VerdictReply:
    """A cancelled call stops waiting; whether the job stops too is for the caller to say."""
    deadline = Deadline(limits.DEFAULT_WAIT_SECONDS if seconds is None else min(seconds, limits.MAX_WAIT_SECONDS))
    next_report = Deadline(_PROGRESS_SECONDS)
    while deadline.remaining and not call.cancelled.is_set() and not job.done.wait(deadline.slice()):
        if not next_report.remaining:
            next_report = Deadline(_PROGRESS_SECONDS)
            call.progress(dotted(job.id, (job.step or job.plan).label, job.output.last_line()))
    if job.verdict is None:
        return running_reply(job, call, again)
    job.delivered = job.delivered or not call.cancelled.is_set()
    reply: VerdictReply = (job.wording or _with_writes)(job, job.verdict)
    return reply


def _with_writes(job: Job, verdict: Verdict) -> VerdictReply:
    reply, written = verdict_reply(job, verdict), job.written
    undo = f"revert with commands=true undoes r{written.last}: {first_few(list(written.versions), 5)}"
    notes = [*reply.notes, undo] if written.versions else reply.notes
    if reply.data and (disturbed := _disturbed(job)):
        reply.data["changedMeanwhile"] = disturbed[:_FILES_LISTED]
    return replace(reply, headline=dotted(reply.headline, disturbance(job)), notes=notes)


def disturbance(job: Job) -> str:
    """For line 1 of a check whose files did not hold still."""
    return f"{first_few(disturbed, 3)} changed while it ran" if (disturbed := _disturbed(job)) else ""


def _disturbed(job: Job) -> list[str]:
    """A declared command may be meant to write them."""
    return [] if job.plan.declared and job.plan.kind != "tests" else job.written.disturbed


def run_plan(plan: Plan, seconds: float | None, call: Call, again: str = REPEAT_THE_CALL) -> VerdictReply:
    if not plan.steps:
        return unavailable_reply(plan.gaps or ["there is nothing to run"])
    job, is_new = call.worktree.checking.launcher.start(plan)
    reply = await_verdict(job, seconds, call, again)
    if call.abandoned and is_new:
        job.stop("cancelled")
    return reply


def check_edits(
    kind: str, edits: Sequence[FileEdit], seconds: float, call: Call, tests: Sequence[str] = ()
) -> VerdictReply:
    """Check edits that are on disk already. It never refuses, since the caller must still hear of the edits."""
    again = f"Call run_tests with scope={kind} for the verdict."
    try:
        checking = call.worktree.checking
        if tests:
            plan, again = checking.test_scopes.selected(tests), "Call run_tests with those tests for the verdict."
        elif kind == "impact":
            changed = {edit.path: symbols_changed(edit.before, edit.after) for edit in edits}
            plan = checking.test_scopes.reaching(changed)
        elif kind == "failed":
            plan = checking.test_scopes.failed()
        else:
            plan, again = checking.planner.check(kind), f"Wait for it with check kind={kind}."
        return run_plan(plan, seconds, call, again)
    except JadeError as error:
        return unavailable_reply([error.cause])
