"""Starting and ending children. None gets Jade's stdin, and none outlives Jade."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.shell import typed_shell

if sys.platform == "win32":
    from jade_mcp.platform.windows import JobTrees as _Trees
    from jade_mcp.platform.windows import PeekedPipes as _Pipes
else:
    from jade_mcp.platform.posix import PolledPipes as _Pipes
    from jade_mcp.platform.posix import SessionTrees as _Trees

Stream = int | IO[bytes]
Child = subprocess.Popen[bytes]
Sink = Callable[[bytes], object]
_CHUNKS_AFTER_EXIT = 32


class Finished(NamedTuple):
    """What a command did. `status` is None if it ran out of time."""

    status: int | None
    stdout: bytes
    stderr: bytes


def shell_command(script: str, *arguments: str) -> tuple[str, ...]:
    """The command line that has the shell run `script`, with `arguments` as its `$1` and onwards."""
    return ("sh", "-c", script, "sh", *arguments) if arguments else ("sh", "-c", script)


def typed_command(script: str, search_path: str) -> tuple[str, ...]:
    """For a command typed on the spot, which is mostly written for bash."""
    return (typed_shell(search_path), "-c", script)


def is_running(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)


def lower_priority(steps: int) -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(steps)


class Children:
    """Every process that one Jade has started."""

    def __init__(self) -> None:
        self._trees = _Trees()
        self._running: set[Child] = set()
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
        """Start `command` at the head of a tree of its own. Pass the child to `end`, even if it exits by itself.

        A `tidy` program soon exits and leaves nothing behind, which spares the reaper and the search for leftovers.
        """
        with self._lock:
            if self._closed:
                raise Unavailable("Jade is shutting down")
            variables = os.environ if env is None else env
            try:
                child = self._trees.start(command, cwd, variables, tidy, stdin=stdin, stdout=stdout, stderr=stderr)
            except (OSError, ValueError) as error:
                raise Unavailable(f"cannot start {command[0]}: {getattr(error, 'strerror', error)}") from error
            self._running.add(child)
        return child

    def end(self, child: Child, grace: float = 0) -> None:
        """End the child's whole tree; with `grace`, it is asked to end that many seconds before it is killed."""
        if child not in self._running:
            return
        if grace and child.poll() is None and self._trees.ask_to_end(child):
            _await_exit(child, grace)
        self._trees.kill(child)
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
        sinks = {child.stdout: on_output or output.extend, child.stderr: errors.extend}
        with child:
            try:
                pipes = _Pipes({pipe: sink for pipe, sink in sinks.items() if pipe})
                while child.poll() is None and (seconds := deadline.slice()):
                    if pipes.open:
                        pipes.read_ready(seconds)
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
                if not pipes.read_ready(0):
                    break
        return Finished(status, bytes(output), bytes(errors))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._running)
        self._trees.close()
        for child in running:
            child.kill()
            child.wait()

    def _forget(self, child: Child) -> None:
        self._running.discard(child)
        self._trees.forget(child)


def _holding(data: bytes) -> IO[bytes]:
    file = tempfile.TemporaryFile() if data else open(os.devnull, "r+b")  # noqa: SIM115
    file.write(data)
    file.seek(0)
    return file


def _await_exit(child: Child, seconds: float) -> None:
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
