"""Starting and ending children. None gets Jade's stdin, and none outlives Jade."""

import itertools
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.platform import reaper
from jade_mcp.platform.deadline import Deadline

Stream = int | IO[bytes]
Child = subprocess.Popen[bytes]
Sink = Callable[[bytes], object]
_CHUNK_BYTES = 1 << 16
_CHUNKS_AFTER_EXIT = 32


class Finished(NamedTuple):
    """What a command did. `status` is None if it ran out of time."""

    status: int | None
    stdout: bytes
    stderr: bytes


class _Birth(NamedTuple):
    number: str
    time: float


def shell_command(script: str, *arguments: str) -> tuple[str, ...]:
    """The command line that has the shell run `script`, with `arguments` as its `$1` and onwards."""
    return ("sh", "-c", script, "sh", *arguments) if arguments else ("sh", "-c", script)


def typed_command(script: str, search_path: str) -> tuple[str, ...]:
    """For a command typed on the spot, which is mostly written for bash."""
    return (shutil.which("bash", path=search_path) or "sh", "-c", script)


def is_running(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)


class Children:
    """Every process that one Jade has started."""

    def __init__(self) -> None:
        # Inherited through the environment, this finds a grandchild that has left its process group.
        self._mark = f"JADE_CHILD_{os.urandom(6).hex().upper()}"
        self._numbers = itertools.count(1)
        self._running: dict[Child, _Birth] = {}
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
        tidy: bool = False,
    ) -> Child:
        """Start `command` in a session of its own. Pass the child to `end`, even if it exits by itself.

        A `tidy` program soon exits and leaves nothing behind, which spares the reaper and the search for leftovers.
        """
        with self._lock:
            if self._closed:
                raise Unavailable("Jade is shutting down")
            if not tidy:
                self._start_reaper()
            number = str(next(self._numbers))
            marked = {**(os.environ if env is None else env), self._mark: number}
            try:
                child = subprocess.Popen(
                    command, cwd=cwd, env=marked, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
                )
            except (OSError, ValueError) as error:
                raise Unavailable(f"cannot start {command[0]}: {getattr(error, 'strerror', error)}") from error
            birth = self._running[child] = _Birth(number, time.time())
            self._tell_reaper(f"+{child.pid} {birth.time}")
        return child

    def end(self, child: Child, grace: float = 0) -> None:
        """End the child's whole tree; with `grace`, SIGTERM comes that many seconds before SIGKILL."""
        birth = self._running.get(child)
        if birth is None:
            return
        if grace and child.poll() is None:
            reaper.kill_trees({child.pid: birth.time}, self._mark, birth.number, signal.SIGTERM)
            _await_exit(child, grace)
        reaper.kill_trees({child.pid: birth.time}, self._mark, birth.number)
        child.kill()
        child.wait()
        self._forget(child)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path,
        timeout: float | Deadline,
        env: Mapping[str, str] | None = None,
        feed: bytes = b"",
        merged: bool = False,
        on_output: Sink | None = None,
        grace: float = 0,
        tidy: bool = False,
    ) -> Finished:
        """Run a command until it exits, time is up or the deadline is cancelled; then `end` it with `grace`.

        `feed` is its input. `merged` sends stderr to stdout. `on_output` gets stdout as it comes, and none is kept.
        """
        deadline = timeout if isinstance(timeout, Deadline) else Deadline(timeout)
        stderr = subprocess.STDOUT if merged else subprocess.PIPE
        output, errors = bytearray(), bytearray()
        # From a file, the child takes its input at its own pace, and no full pipe can block either side.
        with _holding(feed) as stdin:
            child = self.start(command, cwd=cwd, env=env, stdin=stdin, stderr=stderr, tidy=tidy)
        with child, selectors.PollSelector() as pipes:
            try:
                for pipe, sink in ((child.stdout, on_output or output.extend), (child.stderr, errors.extend)):
                    if pipe:
                        pipes.register(pipe, selectors.EVENT_READ, sink)
                while child.poll() is None and (seconds := deadline.slice()):
                    if pipes.get_map():
                        _read_ready(pipes, seconds)
                    else:
                        _await_exit(child, seconds)
                status = child.poll()
            finally:
                if tidy and child.returncode is not None:
                    self._forget(child)
                else:
                    self.end(child, grace)
            # Something that could not be ended may hold a pipe open, and write to it, for ever.
            for _ in range(_CHUNKS_AFTER_EXIT):
                if not _read_ready(pipes, 0):
                    break
        return Finished(status, bytes(output), bytes(errors))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = dict(self._running)
            standing_by, self._reaper = self._reaper, None
        if running:
            reaper.kill_trees({child.pid: birth.time for child, birth in running.items()}, self._mark)
        for child in running:
            child.kill()
            child.wait()
        if standing_by:
            standing_by.kill()
            standing_by.communicate()

    def _forget(self, child: Child) -> None:
        with self._lock:
            self._running.pop(child, None)
            self._tell_reaper(f"-{child.pid}")

    def _start_reaper(self) -> None:
        if self._reaper and self._reaper.poll() is None:
            return
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__, self._mark, *filter(os.path.isabs, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            bufsize=0,
            start_new_session=True,
        )
        for child, birth in self._running.items():
            self._tell_reaper(f"+{child.pid} {birth.time}")

    def _tell_reaper(self, line: str) -> None:
        if self._reaper and self._reaper.stdin:
            with suppress(BrokenPipeError):
                self._reaper.stdin.write(f"{line}\n".encode())


def _holding(data: bytes) -> IO[bytes]:
    file = tempfile.TemporaryFile() if data else open(os.devnull, "r+b")  # noqa: SIM115
    file.write(data)
    file.seek(0)
    return file


def _read_ready(pipes: selectors.BaseSelector, seconds: float) -> bool:
    """Hand a chunk from each pipe that is ready within `seconds` to its sink. False if none was."""
    ready = pipes.select(seconds)
    for key, _ in ready:
        if data := os.read(key.fd, _CHUNK_BYTES):
            key.data(data)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready)


def _await_exit(child: Child, seconds: float) -> None:
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
