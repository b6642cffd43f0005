from jade_mcp.editing import operations
from jade_mcp.tools.op import Call, Draft, Op


class DeleteOp(Op):
    """Delete a file."""

    def change(self, draft: Draft, call: Call) -> None:
        operations.delete_file(draft, call.worktree.seen, self.path)
