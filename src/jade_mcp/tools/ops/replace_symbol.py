from jade_mcp.editing import operations
from jade_mcp.tools.op import Call, Draft, SymbolOp


class ReplaceSymbolOp(SymbolOp):
    """Replace a whole declaration."""

    new_text: str

    def change(self, draft: Draft, call: Call) -> None:
        operations.change_symbol(
            draft, call.worktree.seen, call.worktree.editing.pool, self.file, self.symbol, self.new_text
        )
