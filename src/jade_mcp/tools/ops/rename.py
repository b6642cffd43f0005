from jade_mcp.tools.op import Call, Draft, SymbolOp
from jade_mcp.tools.rename_notes import rename_notes


class RenameOp(SymbolOp):
    """Rename a declaration and its uses."""

    new_name: str

    def change(self, draft: Draft, call: Call) -> None:
        renamer = call.worktree.editing.renamer
        draft.notes += rename_notes(
            renamer.plan(draft, self.file, self.symbol, self.new_name, cancelled=call.cancelled)
        )
