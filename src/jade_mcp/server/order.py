"""The one rule of order on a connection: a call waits for the edits that were sent before it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from jade_mcp.tools.catalog import Profile, bare_name

# These are not read-only, but all that they do is run or stop programs, which may take minutes.
_JOB_TOOLS = frozenset({"check", "run", "run_tests", "run_command", "job_status", "app", "probe", "debug"})


class CallOrder:
    """Holds each call back until the edits before it have ended. Calls must enter in the order they were sent."""

    def __init__(self) -> None:
        writers = (tool for tool in Profile().listing() if not tool["annotations"].get("readOnlyHint"))
        self._editing_tools = {bare_name(tool["name"]) for tool in writers} - _JOB_TOOLS
        self._unfinished_edits: set[anyio.Event] = set()

    @asynccontextmanager
    async def turn(self, tool: str) -> AsyncIterator[None]:
        earlier, finished = list(self._unfinished_edits), anyio.Event()
        if bare_name(tool) in self._editing_tools:
            self._unfinished_edits.add(finished)
        try:
            for edit in earlier:
                await edit.wait()
            yield
        finally:
            self._unfinished_edits.discard(finished)
            finished.set()
