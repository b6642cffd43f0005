"""`create_file`, `replace_file` and `delete_file`."""

from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments, FileEditArguments
from jade_mcp.tools.edit_reply import EditReply, edit_reply
from jade_mcp.tools.ops.create import CreateOp
from jade_mcp.tools.ops.delete import DeleteOp


class CreateFileArguments(EditArguments):
    path: str
    new_text: str = Field(alias="content")


class ReplaceFileArguments(FileEditArguments):
    content: str


@tool(CreateFileArguments, destructive=False)
def create_file(args: CreateFileArguments, call: Call) -> EditReply:
    """Create a file, and its folders. Never overwrites."""
    return edit_reply(args.run(CreateOp.taken_from(args).plan, call))


@tool(ReplaceFileArguments)
def replace_file(args: ReplaceFileArguments, call: Call) -> EditReply:
    """Rewrite an existing file whole."""

    def plan(draft: Draft, call: Call) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.replace_file(draft, call.worktree.seen, args.path, args.content)

    return edit_reply(args.run(plan, call), "symbols")


@tool(FileEditArguments)
def delete_file(args: FileEditArguments, call: Call) -> EditReply:
    """Delete one file."""
    return edit_reply(args.run(DeleteOp.taken_from(args).plan, call))
