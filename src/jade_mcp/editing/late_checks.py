"""Finishes the checks that a server was too slow for, and leaves the result for a later reply."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.consequences import Assessment, PendingCheck
from jade_mcp.editing.draft import FileEdit
from jade_mcp.errors import first_few
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

_PROBLEMS_SHOWN = 8
_GAPS_SHOWN = 3


class _Result(NamedTuple):
    edits: Sequence[FileEdit]
    found: Assessment
    notice: str


class LateChecks:
    """The files whose check is owed. It compares each as it was before its edit with what it is by then."""

    def __init__(self, workspace: Workspace, check: Callable[..., PendingCheck]) -> None:
        self._workspace, self._check = workspace, check
        self._owed: dict[str, Source | None] = {}
        self._since = 0
        self._is_announced = True
        self._last: _Result | None = None
        # Set to end the check that is under way, if one is.
        self._stop: threading.Event | None = None
        self._lock = threading.Lock()

    def owe(self, edits: Sequence[FileEdit], since: int) -> None:
        """`since` is the revision from before the edits."""
        self.pause()
        with self._lock:
            self._since = self._since if self._owed else since
            self._owed = {edit.path: edit.before for edit in edits} | self._owed
            self._is_announced = False

    def resume(self) -> None:
        with self._lock:
            if self._owed and not self._is_announced:
                self._workspace.notify("The check goes on, and a later reply will have its result.")
            self._is_announced = True
        self._start()

    @contextmanager
    def meanwhile(self) -> Iterator[None]:
        """Check while the caller waits for something else. After passing tests there may be no later reply."""
        thread = self._start()
        yield
        if thread:
            thread.join(limits.LATE_CHECK_GRACE_SECONDS)

    def improved(self, edits: Sequence[FileEdit], first: Assessment) -> Assessment:
        """The late result for just these edits, if it has come, or else `first`. No reply should give both."""
        with self._lock:
            last, self._last = self._last, None
        if not last or last.found.ran_out or _contents(last.edits) != _contents(edits):
            return first
        self._workspace.withdraw(last.notice)
        tally = Tally()
        for why, path, line in first.planned:
            tally.doubt_at(why, [(path, line)])
        tally.include(last.found.tally)
        return replace(last.found, tally=tally)

    def _start(self) -> threading.Thread | None:
        with self._lock:
            if not self._owed or self._stop:
                return None
            self._stop = threading.Event()
            work = dict(self._owed), self._stop
            thread = threading.Thread(target=self._run, args=work, name="jade-late-check", daemon=True)
            thread.start()
            return thread

    def pause(self) -> None:
        """Give the servers up, for a check that someone is waiting for."""
        with self._lock:
            stop, self._stop = self._stop, None
        if stop:
            stop.set()

    def _run(self, owed: dict[str, Source | None], stop: threading.Event) -> None:
        result, is_outdated = None, False
        try:
            now = {path: self._workspace.peek(path) for path in owed}
            if edits := [FileEdit(it, owed[it], now[it]) for it in owed if _data(owed[it]) != _data(now[it])]:
                patience = Deadline(limits.LATE_CHECK_SECONDS, stop)
                found = self._check(edits, late=True, patience=patience).after(True)
                result = _Result(edits, found, "\n".join(self._worded(edits, found)))
            is_outdated = any(_data(self._workspace.peek(path)) != _data(now[path]) for path in owed)
        except Exception:
            logging.getLogger("jade_mcp").exception("checking an edit late")
        with self._lock:
            if self._stop is not stop:
                return
            self._stop = None
            if not is_outdated:
                self._owed, self._last = {}, result
                if result:
                    self._workspace.notify(result.notice)

    def _worded(self, edits: Sequence[FileEdit], found: Assessment) -> Iterator[str]:
        count, gaps = len(found.added), found.unchecked
        clean = "no new errors in what was checked" if gaps else "no new errors"
        verdict = f"{count:,} new errors" if count > 1 else "1 new error" if count else clean
        subject = f"late check of {first_few([edit.path for edit in edits], 3)} since r{self._since}"
        yield f"{subject}: {', '.join(found.checked)} · {verdict}" if found.checked else f"{subject}: no result"
        yield from (problem.shown for problem in found.added[:_PROBLEMS_SHOWN])
        if rest := found.added[_PROBLEMS_SHOWN:]:
            yield f"and {len(rest):,} more, in {first_few(sorted({problem.path for problem in rest}))}"
        if gaps:
            yield f"not checked: {'; '.join(gaps[:_GAPS_SHOWN])}{'; and more' if gaps[_GAPS_SHOWN:] else ''}"
        yield from found.notes


def _contents(edits: Sequence[FileEdit]) -> dict[str, tuple[bytes | None, bytes | None]]:
    return {edit.path: (_data(edit.before), _data(edit.after)) for edit in edits}


def _data(source: Source | None) -> bytes | None:
    return source.data if source else None
