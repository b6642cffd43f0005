"""Keeping other processes out, for as long as a file is locked."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline

_RETRY_SECONDS = 0.002


@contextmanager
def locked(file: Path, deadline: Deadline) -> Iterator[None]:
    """Not re-entrant. Raises `Unavailable` if another holds it past the deadline, `OSError` if it cannot be made."""
    from filelock import FileLock, Timeout

    # Earlier releases wait on this very file with flock, so it must never be removed or replaced.
    lock = FileLock(file, mode=0o600, preserve_lock_file=True)

    def attempt(seconds: float) -> bool:
        with suppress(Timeout):
            lock.acquire(seconds, _RETRY_SECONDS)
        return lock.is_locked

    if not deadline.wait(attempt):
        raise Unavailable(
            f"another Jade has held the lock {file} for {deadline.seconds:g} s",
            "Repeat the call; if it fails again, that process is stuck and must be ended.",
        )
    try:
        yield
    finally:
        lock.release()
