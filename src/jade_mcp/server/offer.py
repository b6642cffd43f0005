"""What Jade offers a host. The front and the SDK both answer from here."""

import contextlib
import os
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from jade_mcp.tools.catalog import Profile, instructions

if TYPE_CHECKING:
    from jade_mcp.tools.session import Session

NAME = "jade"


def open_session(root: Path, profile: Profile, pinned: bool = True) -> "Session":
    """A session set up as the environment asks: JSON replies, telemetry, and the log of tracebacks."""
    from jade_mcp.server.log import attach_log
    from jade_mcp.tools.session import Session
    from jade_mcp.tools.telemetry import Telemetry
    from jade_mcp.workspace.state import state_folder

    attach_log(root)
    session = Session(root, profile, os.environ.get("JADE_JSON", "").lower() in ("1", "true", "yes"), pinned)
    session.observers.append(Telemetry(state_folder(root), profile).record)
    return session


class Offer:
    """A root's instructions and tools, and the session that runs them."""

    def __init__(self, root: Path, profile: Profile, pinned: bool = True) -> None:
        self._root, self._pinned = root, pinned
        self.profile = profile
        self._session: Session | None = None
        self._opening = threading.Lock()

    @cached_property
    def instructions(self) -> str:
        return instructions(self._root, self.profile)

    def session(self) -> "Session":
        """The session behind the tools. The first caller loads it, and any others wait."""
        with self._opening:
            if self._session is None:
                self._session = open_session(self._root, self.profile, self._pinned)
                # Whatever stops the workspace from loading, the call that needs it will report.
                with contextlib.suppress(Exception):
                    self._session.warm()
            return self._session

    def close(self) -> None:
        if self._session is not None:
            self._session.close()

    def stop_edits(self) -> None:
        """Wait for the commit in flight, and refuse any other: all of `close` that cannot be skipped."""
        if self._session is not None:
            self._session.worktree.workspace.close()
