"""`create_file`, `replace_file` and `delete_file`."""

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments, FileEditArguments
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.reply import Reply


class CreateFileArguments(EditArguments):
    path: str
    content: str


class ReplaceFileArguments(FileEditArguments):
    content: str


@tool(CreateFileArguments, destructive=False)
def create_file(args: CreateFileArguments, call: Call) -> Reply:
    """Create a file, and its folders. Never overwrites."""
    return edit_reply(
        args.run(call.worktree.editing.editor, lambda draft: draft.create(args.path, args.content), "create_file", call)
    )


@tool(ReplaceFileArguments)
def replace_file(args: ReplaceFileArguments, call: Call) -> Reply:
    """Rewrite an existing file whole."""

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.replace_file(draft, call.worktree.seen, args.path, args.content)

    return edit_reply(args.run(call.worktree.editing.editor, plan, "replace_file", call), view=False)


@tool(FileEditArguments)
def delete_file(args: FileEditArguments, call: Call) -> Reply:
    """Delete one file."""

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.delete_file(draft, call.worktree.seen, args.path)

    return edit_reply(args.run(call.worktree.editing.editor, plan, "delete_file", call))
