"""Runs a plan, waits for it as long as the caller allows, and words the answer."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.checks.jobs import Job
from jade_mcp.checks.model import Plan, Status
from jade_mcp.checks.scopes import symbols_changed
from jade_mcp.editing.draft import FileEdit
from jade_mcp.errors import JadeError
from jade_mcp.scopes.checking import Checking
from jade_mcp.tools.base import Call
from jade_mcp.tools.reply import Reply
from jade_mcp.tools.verdict_reply import running_reply, unavailable_reply, verdict_reply

REPEAT_THE_CALL = "Repeat this call to wait for it."
_POLL_SECONDS = 0.05
_PROGRESS_SECONDS = 1


class Validated(NamedTuple):
    status: Status
    reply: Reply


def wait_for(job: Job, seconds: float | None, call: Call, again: str = REPEAT_THE_CALL) -> Validated:
    """A cancelled call stops waiting; whether the job stops too is for the caller to say."""
    allowed = limits.DEFAULT_WAIT_SECONDS if seconds is None else min(seconds, limits.MAX_WAIT_SECONDS)
    began = reported = time.monotonic()
    while time.monotonic() - began < allowed and not call.cancelled.is_set() and not job.done.wait(_POLL_SECONDS):
        if time.monotonic() - reported >= _PROGRESS_SECONDS:
            reported = time.monotonic()
            call.progress(" · ".join(filter(None, [job.id, (job.step or job.plan).label, job.output.last_line()])))
    if job.verdict is None:
        return Validated("running", running_reply(job, call, again))
    job.delivered = True
    return Validated(job.verdict.status, verdict_reply(job, job.verdict))


class Validation:
    def __init__(self, checking: Checking) -> None:
        self._planner = checking.planner
        self._scopes = checking.test_scopes
        self._launcher = checking.launcher

    def run(self, kind: str, edits: Sequence[FileEdit], timeout_seconds: float | None, call: Call) -> Validated:
        """Check edits that are on disk already. It never refuses, since the caller must still hear of the edits."""
        try:
            if kind == "impact":
                plan = self._scopes.reaching({edit.path: symbols_changed(edit.before, edit.after) for edit in edits})
            elif kind == "failed":
                plan = self._scopes.failed()
            else:
                plan = self._planner.check(kind)
        except JadeError as error:
            plan = Plan(kind, gaps=(error.cause,))
        if kind in ("impact", "failed"):
            again = f"Call run_tests with scope={kind} for the verdict."
        else:
            again = f"Wait for it with check kind={kind}."
        return self.answer(plan, timeout_seconds, call, again)

    def answer(self, plan: Plan, timeout_seconds: float | None, call: Call, again: str = REPEAT_THE_CALL) -> Validated:
        if not plan.steps:
            return Validated("unavailable", unavailable_reply(plan.gaps or ["there is nothing to run"]))
        job, is_new = self._launcher.start(plan)
        validated = wait_for(job, timeout_seconds, call, again)
        if call.cancelled.is_set() and is_new:
            job.stop("cancelled")
        return validated
