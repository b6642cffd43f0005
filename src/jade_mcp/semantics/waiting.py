"""How long a call may wait for a server, and the ways in which a server fails to answer."""

import threading
import time
from collections.abc import Callable

from jade_mcp.errors import Cancelled, Unavailable

_POLL_SECONDS = 0.1


class NoServer(Unavailable):
    """None is known for the language, or none is installed."""


class NotReady(Unavailable):
    """The server lives, but did not answer in time."""


class Crashed(Unavailable):
    """The server ended, or could not be started."""


class Declined(Unavailable):
    """The server answered with an error, or with something that the protocol does not allow."""

    def __init__(self, cause: str, code: object = None) -> None:
        super().__init__(cause)
        self.code = code


class Deadline:
    def __init__(self, seconds: float, cancelled: threading.Event | None = None) -> None:
        self._end = time.monotonic() + seconds
        self._cancelled = cancelled

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def wait(self, attempt: Callable[[float], object]) -> bool:
        """Repeat `attempt`, which may block for the seconds that it is given, until it succeeds or time is up."""
        while not attempt(min(self.remaining, _POLL_SECONDS)):
            if self._cancelled and self._cancelled.is_set():
                raise Cancelled("cancelled")
            if not self.remaining:
                return False
        return True
