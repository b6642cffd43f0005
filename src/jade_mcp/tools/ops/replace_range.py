from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.tools.op import Call, Draft, Op


class ReplaceRangeOp(Op):
    """Replace lines by their numbers."""

    start_line: int = Field(ge=0)
    end_line: int = Field(ge=0)
    new_text: str

    def change(self, draft: Draft, call: Call) -> None:
        operations.replace_range(draft, call.worktree.seen, self.path, self.start_line, self.end_line, self.new_text)
