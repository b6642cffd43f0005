"""The bounds on asking: one request at a time, a cap for the connection, and a deadline for each call."""

import asyncio
import threading
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future, wait
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from jade_mcp import limits
from jade_mcp.errors import JadeError, OverLimit, Unavailable
from jade_mcp.judgments.destination import Destination, destination_for
from jade_mcp.judgments.questions import JudgeQuestion, Judgment
from jade_mcp.judgments.withholding import Withholding
from jade_mcp.platform.deadline import Deadline
from jade_mcp.workspace.workspace import Workspace


class Judge:
    """One connection's use of the judge. `home` is the root that it started in."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.requests = 0
        self._turn = threading.Lock()

    def ask(self, to: Destination, state: Any, questions: Mapping[str, JudgeQuestion], deadline: Deadline) -> Judgment:
        from jade_mcp.judgments.providers import exchange

        if not deadline.slice() or not deadline.wait(lambda seconds: self._turn.acquire(timeout=seconds)):
            raise _too_slow()
        outcome: Future[Judgment] = Future()

        def work() -> None:
            try:
                seconds, spend = max(deadline.remaining, 0.001), partial(self._spend, to)
                outcome.set_result(asyncio.run(_within(deadline, exchange(to, state, questions, seconds, spend))))
            except JadeError as error:
                outcome.set_exception(error)
            except Exception as error:
                # Callers fall back only on Jade's own errors. A library's message may hold the key.
                outcome.set_exception(Unavailable(f"the exchange with the judge broke down ({type(error).__name__})"))
            finally:
                self._turn.release()

        # On a thread of its own, since looking up a host's name cannot be interrupted.
        threading.Thread(target=work, name="judge", daemon=True).start()
        if not deadline.wait(lambda seconds: wait([outcome], seconds).done):
            raise _too_slow()
        return outcome.result()

    def _spend(self, to: Destination) -> None:
        if self.requests >= to.settings.max_requests:
            raise OverLimit(
                f"this connection has made its {to.settings.max_requests:,} requests to the judge",
                "The user can raise max_requests under [judge].",
            )
        self.requests += 1


class Consultation:
    """One call's use of the judge. Its requests share a deadline, and after one has failed no other is made."""

    def __init__(self, judge: Judge, workspace: Workspace, cancelled: threading.Event) -> None:
        self.judge, self._workspace, self._cancelled = judge, workspace, cancelled
        self.judgments: list[Judgment] = []
        self._seconds_left: float = limits.JUDGE_SECONDS
        self._failure: JadeError | None = None

    @cached_property
    def destination(self) -> Destination:
        return destination_for(self._workspace, self.judge.home)

    @cached_property
    def withholding(self) -> Withholding:
        return Withholding(self._workspace, self.judge.home)

    def ask(self, state: Any, questions: Mapping[str, JudgeQuestion]) -> Judgment:
        if self._failure:
            raise self._failure
        to = self.destination
        # Only time spent on the judge counts, since a later page of the reply may ask long after the first.
        deadline = Deadline(self._seconds_left, self._cancelled)
        try:
            self.judgments.append(self.judge.ask(to, state, questions, deadline))
        except JadeError as error:
            self._failure = error
            raise
        self._seconds_left = deadline.remaining
        return self.judgments[-1]


async def _within(deadline: Deadline, work: Coroutine[Any, Any, Judgment]) -> Judgment:
    """The SDKs time each read, so an answer that trickles in would never end. Leaving closes the connection."""
    task = asyncio.ensure_future(work)
    while not task.done():
        if not (seconds := deadline.slice()):
            raise _too_slow()
        await asyncio.wait([task], timeout=seconds)
    return task.result()


def _too_slow() -> Unavailable:
    return Unavailable(f"the judge did not answer within {limits.JUDGE_SECONDS:g} s")
