from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.tools.op import Call, Draft, Op


class ReplaceTextOp(Op):
    """Replace the one match of a text, or exactly `count` matches."""

    old_text: str
    new_text: str = Field(description="The new text, code or content")
    count: int | None = Field(None, ge=0)

    def change(self, draft: Draft, call: Call) -> None:
        operations.replace_text(draft, self.path, self.old_text, self.new_text, self.count or None)
