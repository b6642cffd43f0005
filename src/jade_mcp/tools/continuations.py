"""The handles that cut replies end with."""

import itertools
import threading
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.errors import NotFound
from jade_mcp.tools.paging import PageStart


@dataclass(frozen=True)
class Continuation:
    """The rest of an answer, and the state of the worktree that it describes."""

    place: PageStart
    budget: int
    root: str
    revision: int
    files_cursor: int


class Continuations:
    """The latest answers that were cut, by handle."""

    def __init__(self) -> None:
        self._open: dict[str, Continuation] = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def add(self, continuation: Continuation) -> str:
        with self._lock:
            handle = f"c{next(self._numbers)}"
            self._open[handle] = continuation
            if len(self._open) > limits.OPEN_CONTINUATIONS:
                del self._open[next(iter(self._open))]
            return handle

    def get(self, handle: str) -> Continuation:
        found = self._open.get(handle.strip().removeprefix("continue="))
        if found is None:
            raise NotFound(f"continue={handle[:40]} is unknown or has expired", "Repeat the call without it.")
        return found
