from collections.abc import Iterator

from pydantic import Field

from jade_mcp.editing.move import Moved
from jade_mcp.errors import first_few
from jade_mcp.tools.op import Call, Draft, Op
from jade_mcp.tools.reply import counted

_LISTED = 30
_PROSE_NAMED = 4


class MoveOp(Op):
    """Move a file or a folder, and update the imports of it."""

    to: str = Field(description="move: the new path")
    force: bool = Field(False, description="move: even if it breaks users")

    def change(self, draft: Draft, call: Call) -> None:
        moved = call.worktree.editing.mover.plan(draft, self.path, self.to, self.force, call.cancelled)
        draft.notes += _notes(moved)


def _notes(moved: Moved) -> Iterator[str]:
    updated = f"; updated imports in {counted(len(moved.updated), 'file')}" if moved.updated else ""
    yield f"moved {moved.path} to {moved.to}{updated}"
    yield from moved.notes
    for label, lines in (
        ("broken", moved.broken),
        ("in strings", [each.shown(moved.name) for each in moved.strings]),
        ("in code, unconfirmed", [each.shown(moved.name) for each in moved.code]),
    ):
        if lines:
            yield f"left {label} (first {_LISTED} of {len(lines):,}):" if lines[_LISTED:] else f"left {label}:"
            yield from lines[:_LISTED]
    if moved.prose:
        places = [f"{each.path}:{each.line}" for each in moved.prose]
        yield f"the word {moved.name} is also in {first_few(places, _PROSE_NAMED)}"
