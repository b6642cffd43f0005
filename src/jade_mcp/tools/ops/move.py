from pydantic import Field

from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call
from jade_mcp.tools.op import Op


class MoveOp(Op):
    """Move a file, and update the imports of it."""

    to: str = Field(description="move: the new path")

    def change(self, draft: Draft, call: Call) -> None:
        draft.notes += call.worktree.editing.mover.plan(draft, self.path, self.to)
