"""The jobs of one connection."""

import itertools
import threading
import time
from collections.abc import Callable
from pathlib import Path

from jade_mcp import limits
from jade_mcp.checks.model import Plan, Step
from jade_mcp.checks.output import Output
from jade_mcp.checks.verdict import Verdict
from jade_mcp.errors import NotFound

_CLOSING_SECONDS = 3


class Job:
    """`changes` lists the files that have changed since the job started."""

    def __init__(self, number: int, plan: Plan, root: Path, revision: int, changes: Callable[[], str]) -> None:
        self.id = f"job-{number}"
        self.plan = plan
        self.root = root
        self.revision = revision
        self.changes = changes
        self.output = Output()
        self.step: Step | None = None
        self.verdict: Verdict | None = None
        self.delivered = False
        self.stop_reason = ""
        self.stopping = threading.Event()
        self.done = threading.Event()
        self._began = time.monotonic()
        self._ended: float | None = None

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._began

    def stop(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or reason
        self.stopping.set()

    def finish(self, verdict: Verdict) -> None:
        self._ended = time.monotonic()
        self.verdict = verdict
        self.done.set()


class Jobs:
    """The running jobs and the latest finished ones, by id."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def add(self, plan: Plan, root: Path, revision: int, changes: Callable[[], str]) -> Job:
        with self._lock:
            job = Job(next(self._numbers), plan, root, revision, changes)
            self._jobs[job.id] = job
            finished = [old for old in self._jobs.values() if old.done.is_set()]
            while len(finished) > limits.JOBS_KEPT or sum(old.output.size for old in finished) > limits.JOB_LOGS_BYTES:
                del self._jobs[finished.pop(0).id]
        return job

    def get(self, job_id: str) -> Job:
        with self._lock:
            job = self._jobs.get(f"job-{job_id.strip().removeprefix('job-')}")
            if job is None:
                known = f"the latest is {next(reversed(self._jobs))}" if self._jobs else "none has been started"
                raise NotFound(f"there is no job {job_id[:40]} ({known})")
        return job

    def in_worktree(self, root: Path) -> list[Job]:
        with self._lock:
            return [job for job in self._jobs.values() if job.root == root]

    def close(self) -> None:
        stop_all(list(self._jobs.values()))


def stop_all(jobs: list[Job]) -> None:
    for job in jobs:
        job.stop("Jade is shutting down")
    for job in jobs:
        job.done.wait(_CLOSING_SECONDS)
