from pydantic import Field

from jade_mcp.editing.removal import delete_path
from jade_mcp.tools.op import Call, Draft, Op


class DeleteOp(Op):
    """Delete a file, or a folder with all that it holds."""

    recursive: bool = Field(False, description="delete: a folder")

    def change(self, draft: Draft, call: Call) -> None:
        delete_path(draft, call.worktree.seen, call.worktree.workspace, self.path, self.recursive)
