from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call
from jade_mcp.tools.op import SymbolOp


class DeleteSymbolOp(SymbolOp):
    """Delete a declaration."""

    def change(self, draft: Draft, call: Call) -> None:
        operations.change_symbol(draft, call.worktree.seen, self.file, self.symbol, None)
