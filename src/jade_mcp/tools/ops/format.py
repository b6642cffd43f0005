from jade_mcp.editing.reformatting import format_last
from jade_mcp.tools.op import Call, Draft, Op


class FormatOp(Op):
    """Run the project's formatter on a file or a folder."""

    def change(self, draft: Draft, call: Call) -> None:
        format_last(draft, call.worktree.editing.formatters, self.path, call.cancelled)
