"""`rename`: a symbol and all its uses."""

from dataclasses import replace
from itertools import dropwhile

from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments, symbol_target
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.reply import Item, Reply, listed

_FILES_NAMED = 20


class RenameArguments(EditArguments):
    symbol_id: str | None = None
    path: str | None = None
    symbol_name: str | None = None
    new_name: str
    dry_run: bool = False
    force: bool = Field(False, description="Even if it adds errors")
    expected_digest: str | None = None


@tool(RenameArguments)
def rename(args: RenameArguments, call: Call) -> Reply:
    """Rename a symbol everywhere through a language server. Verified before writing; lists the matches it left."""
    path, name = symbol_target(args.symbol_id, args.path, args.symbol_name)

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, path, args.expected_digest)
        draft.notes += call.worktree.editing.renamer.plan(draft, path, name, args.new_name, args.force, call.cancelled)

    outcome = call.worktree.editing.editor.run(
        plan, label="rename", expected_revision=args.expected_revision, dry_run=args.dry_run, cancelled=call.cancelled
    )
    reply = edit_reply(outcome, view=False)
    if not outcome.written:
        return reply
    # Which symbols changed in each file is no news after a rename.
    paths = [change.path for change in outcome.changes]
    files = [Item(listed(paths, _FILES_NAMED))] * (len(paths) > 1)
    return replace(reply, items=[*files, *dropwhile(lambda item: "note" not in (item.data or {}), reply.items)])
