"""`replace_text` and `insert`."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import FileEditArguments
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.reply import Reply


class ReplaceTextArguments(FileEditArguments):
    old_text: str
    new_text: str
    count: int | None = Field(None, ge=1, description="Replace exactly this many matches")


class InsertArguments(FileEditArguments):
    text: str
    anchor: str | None = Field(None, description="Text found once in the file")
    position: operations.Position | None = None
    synonyms: ClassVar[Mapping[str, str]] = {"newText": "text"}


@tool(ReplaceTextArguments)
def replace_text(args: ReplaceTextArguments, call: Call) -> Reply:
    """Replace the one match of oldText in a file. Reports the errors this adds, in callers too."""

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.replace_text(draft, args.path, args.old_text, args.new_text, args.count)

    return edit_reply(args.run(call.worktree.editing.editor, plan, "replace_text", call))


@tool(InsertArguments)
def insert(args: InsertArguments, call: Call) -> Reply:
    """Add whole lines after (default) or before an anchor; with none, at the file's end."""

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, args.path, args.expected_digest)
        operations.insert(draft, args.path, args.text, args.anchor, args.position)

    return edit_reply(args.run(call.worktree.editing.editor, plan, "insert", call))
