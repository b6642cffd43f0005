"""The jobs of one connection, and what they have printed."""

import itertools
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jade_mcp import limits
from jade_mcp.checks.model import Plan, Step
from jade_mcp.checks.verdict import Verdict
from jade_mcp.errors import NotFound
from jade_mcp.workspace.recording import Written

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9]|[=>78M])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_LAST_LINE_WINDOW = 2000
_CLOSING_SECONDS = 3


def readable(data: bytes) -> str:
    """The text as a terminal would have left it: no colours, and only the last state of a progress bar."""
    text = _CONTROLS.sub("", _ESCAPES.sub("", data.decode("utf-8", "replace")))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


class Output:
    """The head and the tail of what a job has printed."""

    def __init__(self, limit: int = limits.JOB_OUTPUT_BYTES) -> None:
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            room = self._half - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            if (excess := len(self._tail) - self._half) > 0:
                del self._tail[:excess]
                self._dropped += excess

    @property
    def size(self) -> int:
        return len(self._head) + len(self._tail)

    def text(self) -> str:
        with self._lock:
            gap = f"\n[{self._dropped:,} bytes of output left out]\n".encode() if self._dropped else b""
            data = bytes(self._head + gap + self._tail)
        return readable(data)

    def last_line(self) -> str:
        with self._lock:
            data = bytes(self._head[-_LAST_LINE_WINDOW:] + self._tail[-_LAST_LINE_WINDOW:])
        return readable(data).rstrip().rpartition("\n")[2].strip()[:160]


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
        self.written = Written()
        # How the tool that started the job words its verdict, where that is not the usual way.
        self.wording: Callable[[Job, Verdict], Any] | None = None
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
