"""What Jade offers a host, in MCP's own shapes. The front and the SDK both answer from here."""

import contextlib
import gc
import os
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jade_mcp import __version__
from jade_mcp.server.wire import Message
from jade_mcp.tools.catalog import Profile, instructions

if TYPE_CHECKING:
    from jade_mcp.tools.session import Session

NAME = "jade"

# Each list method's result key.
LISTS = {
    "tools/list": "tools",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}


def open_session(root: Path, profile: Profile) -> "Session":
    """A session set up as the environment asks: JSON replies, telemetry, and the log of tracebacks."""
    from jade_mcp.server.log import attach_log
    from jade_mcp.tools.session import Session
    from jade_mcp.tools.telemetry import Telemetry
    from jade_mcp.workspace.state import state_folder

    attach_log(root)
    session = Session(root, profile, os.environ.get("JADE_JSON", "").lower() in ("1", "true", "yes"))
    session.observers.append(Telemetry(state_folder(root), profile).record)
    return session


class Offer:
    def __init__(self, root: Path, profile: Profile) -> None:
        self._root = root
        self._profile = profile
        self._session: Session | None = None
        self._opening = threading.Lock()

    @property
    def identity(self) -> Message:
        return {"name": NAME, "version": __version__}

    @cached_property
    def instructions(self) -> str:
        return instructions(self._root, self._profile)

    def listing(self, method: str) -> Message:
        if method == "tools/list":
            return {"tools": self._profile.listing()}
        from jade_mcp.tools.resources import PROMPTS, RESOURCES

        return {LISTS[method]: list({"resources/list": RESOURCES, "prompts/list": PROMPTS}.get(method, ()))}

    def call(
        self, name: str, arguments: dict[str, Any], cancelled: threading.Event, progress: Callable[[str], None]
    ) -> Message:
        answer = self.session().call(name, arguments, cancelled=cancelled, progress=progress)
        return {"content": [{"type": "text", "text": answer.text}], "isError": answer.refused}

    def resource(self, uri: str) -> Message:
        from jade_mcp.tools.resources import read_resource

        return {"contents": [{"uri": uri, "mimeType": "text/plain", "text": read_resource(self.session(), uri)}]}

    def prompt(self, name: str, arguments: dict[str, str]) -> Message:
        from jade_mcp.tools.resources import prompt_text

        text = prompt_text(name, arguments, self._profile)
        return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}

    def session(self) -> "Session":
        """The session behind the tools. The first caller loads it, and any others wait."""
        with self._opening:
            if self._session is None:
                # Imports and indexing make many objects and few cycles: the default threshold rescans them for nothing.
                gc.set_threshold(50_000)
                self._session = open_session(self._root, self._profile)
                gc.freeze()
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
