from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call
from jade_mcp.tools.op import Op


class CreateOp(Op):
    """Create a file that does not exist yet."""

    new_text: str

    def change(self, draft: Draft, call: Call) -> None:
        draft.create(self.path, self.new_text)
