"""`rename`: a symbol and all its uses."""

from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments
from jade_mcp.tools.edit_reply import EditReply, edit_reply
from jade_mcp.tools.ops.rename import rename_notes


class RenameArguments(EditArguments, SymbolArguments):
    new_name: str
    dry_run: bool = False
    force: bool = Field(False, description="Even if it adds errors")
    expected_digest: str | None = None


@tool(RenameArguments)
def rename(args: RenameArguments, call: Call) -> EditReply:
    """Rename a symbol everywhere through a language server. Verified before writing; lists the matches it left."""
    path, name = args.target

    def plan(draft: Draft, call: Call) -> None:
        operations.expect_digest(draft, path, args.expected_digest)
        done = call.worktree.editing.renamer.plan(draft, path, name, args.new_name, args.force, call.cancelled)
        draft.notes += rename_notes(done)

    # Which symbols changed in each file is no news after a rename.
    return edit_reply(args.run(plan, call, args.dry_run), "paths")
