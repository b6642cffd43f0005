from pydantic import Field

from jade_mcp.tools.op import Call, Draft, Op


class FixOp(Op):
    """Take a quick fix that `diagnostics` offered."""

    id: str = Field(description="fix: from diagnostics")

    def change(self, draft: Draft, call: Call) -> None:
        draft.notes += call.worktree.editing.fixes.plan(draft, self.path, self.id)
