"""Starting and ending children. None gets Jade's stdin, and none outlives Jade."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from jade_mcp.errors import Unavailable
from jade_mcp.platform import reaper

Stream = int | IO[bytes]
Child = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Finished:
    """What a short command did. `status` is None if it ran out of time."""

    status: int | None
    stdout: bytes
    stderr: bytes


class Children:
    """Every process that one Jade has started."""

    def __init__(self) -> None:
        # Inherited through the environment, this finds a grandchild that has left its process group.
        self._mark = f"JADE_CHILD_{os.urandom(6).hex().upper()}"
        self._numbers = itertools.count(1)
        self._running: dict[Child, int] = {}
        self._reaper: Child | None = None
        self._closed = False
        self._lock = threading.Lock()

    def start(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.PIPE,
    ) -> Child:
        """Start `command` in a session of its own. Pass the child to `end`, even if it exits by itself."""
        with self._lock:
            if self._closed:
                raise Unavailable("Jade is shutting down")
            self._start_reaper()
            number = next(self._numbers)
            marked = {**(os.environ if env is None else env), self._mark: str(number)}
            try:
                child = subprocess.Popen(
                    command, cwd=cwd, env=marked, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
                )
            except (OSError, ValueError) as error:
                raise Unavailable(f"cannot start {command[0]}: {getattr(error, 'strerror', error)}") from error
            self._running[child] = number
            self._tell_reaper(f"+{child.pid}")
        return child

    def end(self, child: Child, grace: float = 0) -> None:
        """End the child's whole tree; with `grace`, SIGTERM comes that many seconds before SIGKILL."""
        number = self._running.get(child)
        if number is None:
            return
        marker = f"{self._mark}={number}\0".encode()
        if grace and child.poll() is None:
            reaper.kill_trees([child.pid], marker, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(grace)
        reaper.kill_trees([child.pid], marker)
        child.wait()
        with self._lock:
            self._running.pop(child, None)
            self._tell_reaper(f"-{child.pid}")

    def run(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path,
        timeout: float,
        env: Mapping[str, str] | None = None,
        feed: bytes = b"",
    ) -> Finished:
        """Run a short command to its end, with `feed` on its standard input."""
        child = self.start(command, cwd=cwd, env=env, stdin=subprocess.PIPE)
        with child:
            try:
                stdout, stderr = child.communicate(feed, timeout)
                return Finished(child.returncode, stdout, stderr)
            except subprocess.TimeoutExpired as late:
                return Finished(None, late.stdout or b"", late.stderr or b"")
            finally:
                self.end(child)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            standing_by, self._reaper = self._reaper, None
        if standing_by:
            standing_by.communicate()
        for child in list(self._running):
            child.kill()
            child.wait()

    def _start_reaper(self) -> None:
        if self._reaper and self._reaper.poll() is None:
            return
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__, f"{self._mark}="],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            bufsize=0,
            start_new_session=True,
        )
        for child in self._running:
            self._tell_reaper(f"+{child.pid}")

    def _tell_reaper(self, line: str) -> None:
        if self._reaper and self._reaper.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._reaper.stdin.write(f"{line}\n".encode())
