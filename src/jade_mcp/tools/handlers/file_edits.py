"""`create_file`, `replace_file` and `delete_file`."""

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Editor
from jade_mcp.editing.seen import Seen
from jade_mcp.tools.base import Call, Tool
from jade_mcp.tools.edit_arguments import EditArguments, FileEditArguments
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.reply import Reply


class CreateFileArguments(EditArguments):
    path: str
    content: str


class ReplaceFileArguments(FileEditArguments):
    content: str


def create_file(args: CreateFileArguments, editor: Editor, call: Call) -> Reply:
    return edit_reply(args.run(editor, lambda draft: draft.create(args.path, args.content), "create_file", call))


def replace_file(args: ReplaceFileArguments, editor: Editor, seen: Seen, call: Call) -> Reply:
    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.replace_file(draft, seen, args.path, args.content)

    return edit_reply(args.run(editor, plan, "replace_file", call), view=False)


def delete_file(args: FileEditArguments, editor: Editor, seen: Seen, call: Call) -> Reply:
    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.delete_file(draft, seen, args.path)

    return edit_reply(args.run(editor, plan, "delete_file", call))


TOOLS = (
    Tool("create_file", "Create a file, and its folders. Never overwrites.", create_file, destructive=False),
    Tool("replace_file", "Rewrite an existing file whole.", replace_file),
    Tool("delete_file", "Delete one file.", delete_file),
)
