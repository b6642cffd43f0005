"""The server's end of `jade-mcp hook`, which a host runs around each edit that it makes with its own tools."""

import json
import logging
import threading
from typing import TYPE_CHECKING, Any

from jade_mcp.errors import JadeError
from jade_mcp.server.offer import Offer

if TYPE_CHECKING:
    from jade_mcp.platform.mailbox import Mailbox
    from jade_mcp.tools.host_edits import HostEdits


class HookService:
    """Answers hooks in the host's own session, where its edits count as the caller's and language servers are warm."""

    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._mailbox: Mailbox | None = None
        self._edits: HostEdits | None = None
        self._loading = threading.Lock()

    def start(self) -> None:
        """In the background, so that the greeting does not wait."""
        threading.Thread(target=self._listen, name="hooks", daemon=True).start()

    def close(self) -> None:
        if self._mailbox:
            self._mailbox.close()

    def _listen(self) -> None:
        from jade_mcp.platform.mailbox import Mailbox

        try:
            self._mailbox = Mailbox("--hooks", self._answer)
        except JadeError as error:
            logging.getLogger("jade_mcp").error("hooks are off: %s", error.cause)

    def _answer(self, message: bytes) -> bytes:
        """Text for the model, which may be empty, or null if the edit is not this server's business."""
        try:
            answer = self._take(json.loads(message))
        except JadeError as error:
            answer = f"Jade did not check your edit: {error.cause}"
        except Exception:
            logging.getLogger("jade_mcp").exception("a hook failed")
            answer = None
        return json.dumps(answer).encode()

    def _take(self, request: dict[str, Any]) -> str | None:
        from jade_mcp.tools.host_edits import HostEdits

        with self._loading:
            edits = self._edits = self._edits or HostEdits(self._offer.session())
        if request["step"] == "before":
            return "" if edits.before(request["call"], request["paths"]) else None
        if request["step"] == "refuse":
            return edits.redirection(request["paths"])
        return edits.after(request["call"], request["label"], request["holdBack"])
