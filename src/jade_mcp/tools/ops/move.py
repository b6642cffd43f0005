from pydantic import Field

from jade_mcp.tools.op import Call, Draft, Op


class MoveOp(Op):
    """Move a file, and update the imports of it."""

    to: str = Field(description="move: the new path")

    def change(self, draft: Draft, call: Call) -> None:
        draft.notes += call.worktree.editing.mover.plan(draft, self.path, self.to)
