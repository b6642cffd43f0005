"""A child process and the tail of what it has printed."""

import contextlib
import re
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeVar

from jade_mcp import limits
from jade_mcp.errors import JadeError, OverLimit
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
T = TypeVar("T")


@contextlib.contextmanager
def on_failure(clean_up: Callable[[], object]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        clean_up()
        raise


@dataclass(frozen=True)
class Invocation:
    """A command, with where and how to start it."""

    command: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = field(repr=False)


class Log:
    """The last `APP_LOG_BYTES` of a program's output. `chatter` matches the start of lines that are not its own."""

    def __init__(self, chatter: str = "") -> None:
        self._chatter = chatter
        self.dropped = 0
        self._data = bytearray()
        self._lock = threading.Lock()

    def add(self, data: bytes) -> None:
        with self._lock:
            self._data += data
            if (excess := len(self._data) - limits.APP_LOG_BYTES) > 0:
                del self._data[:excess]
                self.dropped += excess

    def follow(self, stream: IO[bytes] | None) -> threading.Thread:
        def drain() -> None:
            assert stream
            with stream:
                while data := stream.read1(65536):  # type: ignore[attr-defined]
                    self.add(data)

        thread = threading.Thread(target=drain, daemon=True)
        thread.start()
        return thread

    def raw(self) -> str:
        with self._lock:
            return self._data.decode("utf-8", "replace")

    def text(self) -> str:
        text = _COLOURS.sub("", self.raw()).replace("\r\n", "\n")
        return re.sub(rf"(?m)^({self._chatter}).*\n?", "", text) if self._chatter else text

    def tail(self, count: int = 20) -> list[str]:
        text = self.text().strip("\n")
        return text.split("\n")[-count:] if text else []


class Running:
    """A child that runs on between calls, with its log."""

    def __init__(self, children: Children, invocation: Invocation, chatter: str = "") -> None:
        self.log = Log(chatter)
        self._children = children
        self._child = children.start(
            invocation.command, cwd=invocation.cwd, env=invocation.env, stderr=subprocess.STDOUT
        )
        self._drain = self.log.follow(self._child.stdout)
        self.pid = self._child.pid

    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._child.poll()

    def wait(self, deadline: Deadline) -> int | None:
        while self.status() is None and deadline.nap():
            pass
        if self.status() is not None:
            # A daemon that it left behind may hold the pipe open for good.
            self._drain.join(0.5)
        return self.status()

    def wait_for_debugger(self, ready: Callable[[], T | None], deadline: Deadline) -> T:
        """Wait until `ready` gives something. If it never does, the process is ended."""
        with on_failure(self.end):
            while not (found := ready()):
                if self.status() is not None:
                    cause = f"the program exited with status {self.wait(deadline)} before the debugger was ready"
                    raise JadeError(cause, detail="\n".join(self.log.tail()))
                if not deadline.nap():
                    raise OverLimit(f"the debugger was not ready in {deadline.seconds:g} s", "Raise timeoutSeconds.")
        return found

    def end(self, grace: float = 0) -> None:
        self._children.end(self._child, grace)
        self._drain.join(2)
