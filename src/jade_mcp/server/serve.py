"""The life of the serving process: from claiming stdio to an exit that leaves no child and no half-made edit."""

import contextlib
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from jade_mcp.platform.streams import ending_signals
from jade_mcp.server.connection import HostConnection
from jade_mcp.server.hooks import HookService
from jade_mcp.server.offer import Offer
from jade_mcp.server.pending import INTERNAL_ERROR, failure
from jade_mcp.server.wire import Wire
from jade_mcp.tools.catalog import Profile

# Hosts kill a server that is still there two seconds after they close its input.
_FINISH_SECONDS = 0.7
_CLOSE_SECONDS = 0.4
_CANCEL_SECONDS = 0.2
_END_OF_INPUT = 0
_STOPPED = "Jade was stopped during this call. If it was an edit, it is on disk whole or not at all."


def serve(root: Path, profile: Profile, hooks: bool, pinned: bool) -> NoReturn:
    offer = Offer(root, profile, pinned)
    connection = HostConnection(Wire(), offer)
    # Unlike an Event, a SimpleQueue is safe to use from a signal handler.
    endings: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in ending_signals():
        signal.signal(number, lambda received, _: endings.put(received))

    def read() -> None:
        try:
            connection.read_to_end()
        finally:
            endings.put(_END_OF_INPUT)

    threading.Thread(target=read, name="read", daemon=True).start()
    hook_service = HookService(offer)
    if hooks:
        hook_service.start()
    ending = _first(endings)
    try:
        hook_service.close()
        _shut_down(connection, offer, _FINISH_SECONDS if ending == _END_OF_INPUT else 0)
    finally:
        with contextlib.suppress(OSError, ValueError, AttributeError):
            sys.stderr.flush()
        # A normal exit would wait for worker threads, then free a large index object by object.
        os._exit(128 + ending if ending else 0)


def _first(endings: queue.SimpleQueue[int]) -> int:
    # A signal that lands on another thread does not wake this one, which alone runs handlers.
    while True:
        with contextlib.suppress(queue.Empty):
            return endings.get(timeout=0.25)


def _shut_down(connection: HostConnection, offer: Offer, patience: float) -> None:
    pending = connection.pending
    pending.wait(patience)
    pending.interrupt_all()
    pending.wait(_CANCEL_SECONDS)
    # A child that ignores SIGTERM is left to the reaper, which kills it when this process is gone.
    if not _finishes(offer.close, _CLOSE_SECONDS):
        offer.stop_edits()
    # A host that has stopped reading would block this write for ever.
    _finishes(lambda: pending.answer_all(failure(INTERNAL_ERROR, _STOPPED)), _CANCEL_SECONDS)


def _finishes(work: Callable[[], None], seconds: float) -> bool:
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds)
    return not worker.is_alive()
