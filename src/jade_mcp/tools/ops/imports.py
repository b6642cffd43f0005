from jade_mcp.tools.op import Call, Draft, Op


class ImportsOp(Op):
    """Add the missing imports that have one sensible source, and drop the unused ones."""

    def change(self, draft: Draft, call: Call) -> None:
        draft.notes += call.worktree.editing.importer.plan(draft, self.path, call.cancelled)
