from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call
from jade_mcp.tools.op import SymbolOp
from jade_mcp.tools.rename_notes import rename_notes


class RenameOp(SymbolOp):
    """Rename a declaration and its uses."""

    new_name: str

    def change(self, draft: Draft, call: Call) -> None:
        renamer = call.worktree.editing.renamer
        draft.notes += rename_notes(
            renamer.plan(draft, self.file, self.symbol, self.new_name, cancelled=call.cancelled)
        )
