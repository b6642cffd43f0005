"""Children on Linux and macOS: their sessions, the reaper and their pipes."""

import sys

assert sys.platform != "win32"

import itertools
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from jade_mcp.platform import reaper

Child = subprocess.Popen[bytes]
_CHUNK_BYTES = 1 << 16


class _Birth(NamedTuple):
    number: str
    time: float


class SessionTrees:
    """Each child leads a session of its own. A reaper process ends them all if Jade dies without the chance."""

    def __init__(self) -> None:
        # Inherited through the environment, this finds a grandchild that has left its process group.
        self._mark = f"JADE_CHILD_{os.urandom(6).hex().upper()}"
        self._numbers = itertools.count(1)
        self._births: dict[Child, _Birth] = {}
        self._reaper: Child | None = None
        self._lock = threading.Lock()

    def start(
        self, command: Sequence[str | Path], cwd: Path, env: Mapping[str, str], tidy: bool, **streams: Any
    ) -> Child:
        with self._lock:
            if not tidy:
                self._start_reaper()
            number = str(next(self._numbers))
            marked = {**env, self._mark: number}
            child = subprocess.Popen(command, cwd=cwd, env=marked, start_new_session=True, **streams)
            birth = self._births[child] = _Birth(number, time.time())
            self._tell_reaper(f"+{child.pid} {birth.time}")
        return child

    def ask_to_end(self, child: Child) -> bool:
        self.kill(child, signal.SIGTERM)
        return True

    def kill(self, child: Child, signal_number: int = signal.SIGKILL) -> None:
        if birth := self._births.get(child):
            reaper.kill_trees({child.pid: birth.time}, self._mark, birth.number, signal_number)

    def forget(self, child: Child) -> None:
        with self._lock:
            self._births.pop(child, None)
            self._tell_reaper(f"-{child.pid}")

    def close(self) -> None:
        with self._lock:
            leaders = {child.pid: birth.time for child, birth in self._births.items()}
            standing_by, self._reaper = self._reaper, None
        if leaders:
            reaper.kill_trees(leaders, self._mark)
        if standing_by:
            standing_by.kill()
            standing_by.communicate()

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
        for child, birth in self._births.items():
            self._tell_reaper(f"+{child.pid} {birth.time}")

    def _tell_reaper(self, line: str) -> None:
        if self._reaper and self._reaper.stdin:
            with suppress(BrokenPipeError):
                self._reaper.stdin.write(f"{line}\n".encode())


class PolledPipes:
    """Pipes that are read only when they have something."""

    def __init__(self, sinks: Mapping[IO[bytes], Callable[[bytes], object]]) -> None:
        self._selector = selectors.PollSelector()
        for pipe, sink in sinks.items():
            self._selector.register(pipe, selectors.EVENT_READ, sink)
        self.open = self._selector.get_map()

    def read_ready(self, seconds: float) -> bool:
        """Hand a chunk from each pipe that is ready within `seconds` to its sink. False if none was."""
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if data := os.read(key.fd, _CHUNK_BYTES):
                key.data(data)
            else:
                self._selector.unregister(key.fileobj)
        return bool(ready)
