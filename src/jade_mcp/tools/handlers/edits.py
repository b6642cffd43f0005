"""The tools that make one edit: to some text, a whole file or a declaration."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments
from jade_mcp.tools.edit_reply import EditReply, edit_reply
from jade_mcp.tools.ops.create import CreateOp
from jade_mcp.tools.ops.delete import DeleteOp
from jade_mcp.tools.ops.delete_symbol import DeleteSymbolOp
from jade_mcp.tools.ops.insert import InsertOp
from jade_mcp.tools.ops.replace_symbol import ReplaceSymbolOp
from jade_mcp.tools.ops.replace_text import ReplaceTextOp


class FileEditArguments(EditArguments):
    """For a tool that changes one existing file."""

    path: str
    expected_digest: str | None = None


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


class ReplaceSymbolArguments(EditArguments):
    symbol_id: str = Field(description="path::Class.method")
    new_text: str = Field(alias="newCode")
    expected_digest: str | None = None
    path: SkipJsonSchema[str | None] = None
    synonyms: ClassVar[Mapping[str, str]] = {"symbolName": "symbolId", "newText": "newCode"}


class DeleteSymbolArguments(EditArguments, SymbolArguments):
    expected_digest: str | None = None


@tool(ReplaceSymbolArguments)
def replace_symbol(args: ReplaceSymbolArguments, call: Call) -> EditReply:
    """Replace a whole declaration. Its decorators and doc comment stay unless newCode has its own."""
    return edit_reply(args.run(ReplaceSymbolOp.taken_from(args).plan, call))


@tool(DeleteSymbolArguments)
def delete_symbol(args: DeleteSymbolArguments, call: Call) -> EditReply:
    """Delete a declaration, and name what still uses it."""
    return edit_reply(args.run(DeleteSymbolOp.taken_from(args).plan, call))
