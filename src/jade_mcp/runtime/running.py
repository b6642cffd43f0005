"""A child process and the tail of what it has printed."""

import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from jade_mcp import limits
from jade_mcp.errors import JadeError, OverLimit
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_DEBUGGER_CHATTER = re.compile(
    r"^(?:Debugger (?:listening|attached|ending)|For help, see: |Waiting for the debugger to disconnect"
    r"|Listening for transport dt_socket|DAP server listening at|Type 'dlv help').*\n?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Invocation:
    command: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = field(repr=False)


class Log:
    """The last `APP_LOG_BYTES` of a program's output."""

    def __init__(self) -> None:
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
        return _DEBUGGER_CHATTER.sub("", _COLOURS.sub("", self.raw())).replace("\r\n", "\n")

    def tail(self, count: int = 20) -> list[str]:
        text = self.text().strip("\n")
        return text.split("\n")[-count:] if text else []


class Running:
    def __init__(self, children: Children, invocation: Invocation) -> None:
        self.log = Log()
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

    def announced(self, pattern: str, deadline: Deadline) -> str:
        """Wait for a line such as a debugger's address, and return the pattern's group."""
        while not (match := re.search(pattern, self.log.raw())):
            self.require_alive(deadline)
        return match[1]

    def require_alive(self, deadline: Deadline) -> None:
        """One pause in a wait for the debugger to come up."""
        if self.status() is not None:
            self.wait(deadline)
            raise JadeError(
                f"the program exited with status {self.status()} before the debugger was ready",
                detail="\n".join(self.log.tail()),
            )
        if not deadline.nap():
            raise OverLimit(f"the debugger was not ready in {deadline.seconds:g} s", "Raise timeoutSeconds.")

    def end(self, grace: float = 0) -> None:
        self._children.end(self._child, grace)
        self._drain.join(2)


def build(children: Children, invocation: Invocation, deadline: Deadline, name: str = "") -> str:
    """Run a compiler and return its output, or refuse with its complaints."""
    running = Running(children, invocation)
    try:
        status = running.wait(deadline)
    finally:
        running.end()
    name = name or Path(invocation.command[0]).name
    if status is None:
        raise OverLimit(f"{name} was still building after {deadline.seconds:g} s", "Raise timeoutSeconds.")
    if status:
        complaints = [line for line in running.log.tail(10_000) if not line.startswith('{"')]
        raise JadeError(f"the build failed: {name} exited with status {status}", detail="\n".join(complaints[-30:]))
    return running.log.text()
