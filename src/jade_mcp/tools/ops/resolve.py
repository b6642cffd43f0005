from pydantic import Field

from jade_mcp.editing.resolving import Side, resolve
from jade_mcp.tools.op import Call, Draft, Op


class ResolveOp(Op):
    """Settle a merge conflict, or all of those in a file."""

    take: Side | None = Field(None, description="resolve: the side to keep, unless newText")
    new_text: str | None = None
    start_line: int | None = Field(None, ge=0)

    def change(self, draft: Draft, call: Call) -> None:
        # Some models fill every field, the unused ones with "".
        new_text = None if self.take and not self.new_text else self.new_text
        resolve(draft, call.worktree.seen, self.path, self.take, new_text, self.start_line)
