"""How long a call may still wait."""

import threading
import time

from jade_mcp.errors import Cancelled

_POLL_SECONDS = 0.05


class Deadline:
    def __init__(self, seconds: float, cancelled: threading.Event | None = None) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self.cancelled = cancelled or threading.Event()

    def slice(self) -> float:
        """How long to block before asking again; 0 once time is up. Raises if the caller has left."""
        if self.cancelled.is_set():
            raise Cancelled("the call was cancelled")
        return max(0.0, min(_POLL_SECONDS, self._end - time.monotonic()))

    def nap(self) -> bool:
        """Sleep a little, unless time is up."""
        seconds = self.slice()
        self.cancelled.wait(seconds)
        return seconds > 0
