"""`replace_symbol` and `delete_symbol`."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from jade_mcp.editing import operations
from jade_mcp.editing.draft import Draft
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments, symbol_target
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.leftovers import Leftovers
from jade_mcp.tools.reply import Reply


class ReplaceSymbolArguments(EditArguments):
    symbol_id: str = Field(description="path::Class.method")
    new_code: str
    expected_digest: str | None = None
    path: SkipJsonSchema[str | None] = None
    synonyms: ClassVar[Mapping[str, str]] = {"symbolName": "symbolId", "newText": "newCode"}


class DeleteSymbolArguments(EditArguments):
    symbol_id: str | None = None
    path: str | None = None
    symbol_name: str | None = None
    expected_digest: str | None = None


@tool(ReplaceSymbolArguments)
def replace_symbol(args: ReplaceSymbolArguments, call: Call) -> Reply:
    """Replace a whole declaration. Its decorators and doc comment stay unless newCode has its own."""
    path, name = symbol_target(args.symbol_id, args.path, None)

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, path, args.expected_digest)
        operations.change_symbol(draft, call.worktree.seen, path, name, args.new_code)

    return edit_reply(args.run(call.worktree.editing.editor, plan, "replace_symbol", call))


@tool(DeleteSymbolArguments)
def delete_symbol(args: DeleteSymbolArguments, call: Call) -> Reply:
    """Delete a declaration, and name what still uses it."""
    path, name = symbol_target(args.symbol_id, args.path, args.symbol_name)

    def plan(draft: Draft) -> None:
        operations.expect_digest(draft, path, args.expected_digest)
        operations.change_symbol(draft, call.worktree.seen, path, name, None)

    return edit_reply(
        Leftovers(call.worktree.reading.contents).noted(
            args.run(call.worktree.editing.editor, plan, "delete_symbol", call)
        )
    )
