from jade_mcp.editing import operations
from jade_mcp.tools.op import Call, Draft, Op


class InsertOp(Op):
    """Add whole lines beside an anchor, or at either end of the file."""

    new_text: str
    anchor: str | None = None
    position: operations.Position | None = None

    def change(self, draft: Draft, call: Call) -> None:
        operations.insert(draft, self.path, self.new_text, self.anchor, self.position)
