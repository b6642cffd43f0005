"""How long a call may still wait."""

import threading
import time
from collections.abc import Callable

from jade_mcp.errors import Cancelled

_POLL_SECONDS = 0.05


class Cancellation(threading.Event):
    """Set when the caller leaves. After a timeout it has only stopped waiting, and may come back for the result."""

    is_timeout = False


class Deadline:
    """A time limit that also ends, with `Cancelled`, when the caller leaves."""

    def __init__(self, seconds: float, cancelled: threading.Event | None = None) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self.cancelled = cancelled or threading.Event()

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def slice(self) -> float:
        """How long to block before asking again; 0 once time is up."""
        if self.cancelled.is_set():
            raise Cancelled("the call was cancelled")
        return min(_POLL_SECONDS, self.remaining)

    def nap(self) -> bool:
        """Sleep a little, unless time is up."""
        seconds = self.slice()
        self.cancelled.wait(seconds)
        return seconds > 0

    def wait(self, attempt: Callable[[float], object]) -> bool:
        """Repeat `attempt`, which may block for the seconds that it is given, until it succeeds or time is up."""
        while not attempt(min(_POLL_SECONDS, self.remaining)):
            if not self.slice():
                return False
        return True
