"""`replace_text` and `insert`."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from jade_mcp.editing import operations
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import FileEditArguments
from jade_mcp.tools.edit_reply import EditReply, edit_reply
from jade_mcp.tools.ops.insert import InsertOp
from jade_mcp.tools.ops.replace_text import ReplaceTextOp


class ReplaceTextArguments(FileEditArguments):
    old_text: str
    new_text: str
    count: int | None = Field(None, ge=1, description="Replace exactly this many matches")


class InsertArguments(FileEditArguments):
    new_text: str = Field(alias="text")
    anchor: str | None = Field(None, description="Text found once in the file")
    position: operations.Position | None = None
    synonyms: ClassVar[Mapping[str, str]] = {"newText": "text"}


@tool(ReplaceTextArguments)
def replace_text(args: ReplaceTextArguments, call: Call) -> EditReply:
    """Replace the one match of oldText in a file. Reports the errors this adds, in callers too."""
    return edit_reply(args.run(ReplaceTextOp.taken_from(args).plan, call))


@tool(InsertArguments)
def insert(args: InsertArguments, call: Call) -> EditReply:
    """Add whole lines after (default) or before an anchor; with none, at the file's end."""
    return edit_reply(args.run(InsertOp.taken_from(args).plan, call))
