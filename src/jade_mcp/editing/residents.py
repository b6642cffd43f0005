"""Keeps a formatter running between edits, for one that takes longer to start than to format.

A resident reads a line of JSON with `command`, `folder` and `text`. It answers with a line that has the `status`,
`stdout` and `stderr` that the command would have given. It may exit at any time between two requests.
"""

import contextlib
import json
import subprocess
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Child, Children, Finished


class Residents:
    """One running formatter at a time: that of the program which was used last."""

    def __init__(self, children: Children) -> None:
        self._children = children
        self._child: Child | None = None
        self._version: tuple[str, int] | None = None
        self._turn = threading.Lock()

    def run(
        self,
        starter: Callable[[Path], list[str] | None],
        command: list[str],
        folder: Path,
        environment: Mapping[str, str],
        text: str,
        deadline: Deadline,
    ) -> Finished | None:
        """None if the command must be run in the usual way: it has no resident, or that is busy or has failed."""
        if not self._turn.acquire(blocking=False):
            return None
        try:
            if child := self._running(starter, Path(command[0]), environment):
                answer = _exchange(child, {"command": command, "folder": str(folder), "text": text}, deadline)
                return Finished(answer["status"], answer["stdout"].encode(), answer["stderr"].encode())
        except (OSError, ValueError, Unavailable):
            self.close()
        finally:
            self._turn.release()
        return None

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            self._children.end(child)
            for pipe in filter(None, (child.stdin, child.stdout)):
                with contextlib.suppress(OSError):
                    pipe.close()

    def _running(
        self, starter: Callable[[Path], list[str] | None], program: Path, environment: Mapping[str, str]
    ) -> Child | None:
        # An upgrade writes the program anew.
        version = str(program), program.stat().st_mtime_ns
        if self._child and self._child.poll() is None and version == self._version:
            return self._child
        self.close()
        if command := starter(program):
            self._version = version
            self._child = self._children.start(
                command, cwd=Path("/"), env=environment, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        return self._child


def _exchange(child: Child, request: Mapping[str, object], deadline: Deadline) -> Any:
    """On a thread of its own, since a pipe has no timeout."""
    answer: Future[bytes] = Future()

    def talk() -> None:
        assert child.stdin and child.stdout
        try:
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.flush()
            answer.set_result(child.stdout.readline())
        except (OSError, ValueError) as error:
            answer.set_exception(error)

    threading.Thread(target=talk, name="jade-format", daemon=True).start()
    return json.loads(answer.result(deadline.remaining))
