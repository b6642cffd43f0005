"""What Jade tells a model about the edits that it made with its host's own tools."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from jade_mcp import limits
from jade_mcp.editing.editor import Outcome
from jade_mcp.editing.outside_edits import Announced, adopt, announce, editable
from jade_mcp.errors import Forbidden
from jade_mcp.platform.spelling import real_path
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.reply import Item
from jade_mcp.tools.session import Session


class HostEdits:
    """Pairs the hook before each of a host's edits with the hook after it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        # An edit that failed or was declined gets no second hook, so the oldest are dropped.
        self._announced: dict[str, tuple[str, Announced]] = {}
        self._lock = threading.Lock()

    def before(self, call: str, paths: Sequence[str]) -> bool:
        """False if none of the files is this server's to look after."""
        root = self._root_of(paths[0])
        with self._session.using(root) as worktree:
            announced = announce(worktree.workspace, paths)
            for path in announced.paths:
                worktree.anticipate_edit(path)
        with self._lock:
            self._announced.pop(call, None)
            if announced.paths:
                self._announced[call] = root, announced
            if len(self._announced) > limits.PARALLEL_CALLS:
                del self._announced[next(iter(self._announced))]
        return bool(announced.paths)

    def after(self, call: str, label: str, hold_back: bool) -> str | None:
        """What the model should hear, or None for an edit that was not announced here.

        With `hold_back`, for a host that shows the model nothing from a hook, it opens Jade's next reply instead.
        """
        with self._lock:
            root, announced = self._announced.pop(call, ("", None))
        if announced is None:
            return None
        with self._session.using(root) as worktree:
            outcome = adopt(worktree.editing.editor, announced, label)
            text = self._worded(outcome, root) if outcome else ""
            if text and hold_back:
                worktree.workspace.notify(text)
                return ""
            return text

    def redirection(self, paths: Sequence[str]) -> str | None:
        """What to do in place of an edit, provided that Jade could make all of it."""
        with self._session.using(self._root_of(paths[0])) as worktree:
            is_possible = self._session.profile.lists("apply") and len(editable(worktree.workspace, paths)) == len(
                paths
            )
        return "This project is edited through Jade. Make the same change with jade_apply" if is_possible else None

    def _worded(self, outcome: Outcome, root: str) -> str:
        reply = edit_reply(outcome, "statuses", f"root={root}" if root else "", terse=True)
        lines = [item.head for item in reply.items if isinstance(item, Item)]
        if outcome.assessment and outcome.assessment.added and self._session.profile.lists("revert"):
            lines.append(f"jade_revert checkpointId=r{outcome.previous} undoes it.")
        return "\n".join([f"Jade checked your edit: {reply.headline}", *lines])

    def _root_of(self, path: str) -> str:
        """The other worktree that holds the file, if one does. Hosts make worktrees inside the main one."""
        for folder in real_path(path).parents:
            if folder == self._session.root:
                break
            if (folder / ".git").exists():
                with suppress(Forbidden), self._session.using(str(folder)):
                    return str(folder)
        return ""
