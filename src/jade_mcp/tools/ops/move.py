from collections.abc import Iterator

from pydantic import Field

from jade_mcp.editing.declaration_move import Transferred
from jade_mcp.editing.move import Moved
from jade_mcp.errors import first_few
from jade_mcp.tools.op import Call, Draft, Op
from jade_mcp.tools.reply import counted

_LISTED = 30
_PROSE_NAMED = 4


class MoveOp(Op):
    """Move a file, a folder or, with `symbolName`, top-level declarations, and update the imports of it."""

    symbol_name: str = ""
    to: str = Field(description="move: the new path; with symbolName, the file that it goes to")
    force: bool = Field(False, description="move, signature: even if it breaks users")

    def change(self, draft: Draft, call: Call) -> None:
        editing, symbols = call.worktree.editing, self.symbol_name.removeprefix(f"{self.path}::")
        if symbols:
            done = editing.declaration_mover.plan(draft, self.path, symbols, self.to, self.force, call.cancelled)
            draft.notes += _declaration_notes(done)
        else:
            draft.notes += _notes(editing.mover.plan(draft, self.path, self.to, self.force, call.cancelled))


def _declaration_notes(done: Transferred) -> Iterator[str]:
    along = f" with {', '.join(done.along)}" if done.along else ""
    updated = f"; updated {counted(len(done.updated), 'user')}" if done.updated else ""
    yield f"moved declaration {', '.join(done.names)}{along} to {done.to}{updated}"
    yield from done.notes
    if lines := [each.shown(word) for word, each in done.strings]:
        yield f"left in strings (first {_LISTED} of {len(lines):,}):" if lines[_LISTED:] else "left in strings:"
        yield from lines[:_LISTED]
    if done.prose:
        yield f"old address in prose: {first_few([f'{each.path}:{each.line}' for each in done.prose], _PROSE_NAMED)}"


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
