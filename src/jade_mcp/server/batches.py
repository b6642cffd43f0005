"""JSON-RPC batches, whose replies must go out together."""

import threading
from dataclasses import dataclass, field
from typing import Any

# The one revision of the protocol that has them.
BATCH_VERSION = "2025-03-26"


@dataclass
class _Batch:
    awaited: list[object]
    replies: list[dict[str, Any]] = field(default_factory=list)


class Batches:
    """Holds back the replies to a batch until it has them all."""

    def __init__(self) -> None:
        self._open: list[_Batch] = []
        self._lock = threading.Lock()

    def open(self, requests: list[object]) -> None:
        """`requests` are the ids that will be answered, with None for each entry that is refused without one."""
        with self._lock:
            self._open += [_Batch(requests)] if requests else []

    def settle(self, request: object, reply: dict[str, Any] | None) -> dict[str, Any] | list[dict[str, Any]] | None:
        """What to send now that a request has its reply, or was cancelled and has none."""
        with self._lock:
            batch = next((each for each in self._open if request in each.awaited), None)
            if batch is None:
                return reply
            batch.awaited.remove(request)
            batch.replies += [reply] if reply else []
            if batch.awaited:
                return None
            self._open = [each for each in self._open if each is not batch]
            return batch.replies
