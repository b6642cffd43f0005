"""`replace_symbol` and `delete_symbol`."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments
from jade_mcp.tools.edit_reply import EditReply, edit_reply
from jade_mcp.tools.ops.delete_symbol import DeleteSymbolOp
from jade_mcp.tools.ops.replace_symbol import ReplaceSymbolOp


class ReplaceSymbolArguments(EditArguments):
    symbol_id: str = Field(description="path::Class.method")
    new_text: str = Field(alias="newCode")
    expected_digest: str | None = None
    path: SkipJsonSchema[str | None] = None
    synonyms: ClassVar[Mapping[str, str]] = {"symbolName": "symbolId", "newText": "newCode"}


class DeleteSymbolArguments(EditArguments):
    symbol_id: str | None = None
    path: str | None = None
    symbol_name: str | None = None
    expected_digest: str | None = None


@tool(ReplaceSymbolArguments)
def replace_symbol(args: ReplaceSymbolArguments, call: Call) -> EditReply:
    """Replace a whole declaration. Its decorators and doc comment stay unless newCode has its own."""
    return edit_reply(args.run(ReplaceSymbolOp.taken_from(args).plan, call))


@tool(DeleteSymbolArguments)
def delete_symbol(args: DeleteSymbolArguments, call: Call) -> EditReply:
    """Delete a declaration, and name what still uses it."""
    return edit_reply(args.run(DeleteSymbolOp.taken_from(args).plan, call))
