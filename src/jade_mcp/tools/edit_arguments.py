"""The arguments that edit tools share."""

from jade_mcp.editing.editor import Editor, Outcome, Plan
from jade_mcp.errors import BadArgument
from jade_mcp.tools.base import Arguments, Call


class EditArguments(Arguments):
    expected_revision: str | None = None

    def run(self, editor: Editor, plan: Plan, label: str, call: Call) -> Outcome:
        return editor.run(plan, label=label, expected_revision=self.expected_revision, cancelled=call.cancelled)


class FileEditArguments(EditArguments):
    """For a tool that changes one existing file."""

    path: str
    expected_digest: str | None = None


def symbol_target(symbol_id: str | None, path: str | None, symbol_name: str | None) -> tuple[str, str]:
    """The file and the name in it, from a symbol id or from a path and a name."""
    from jade_mcp.index.symbols import split_id

    given = symbol_id or symbol_name
    if given and path and not given.startswith(f"{path}::") and (not symbol_id or "::" not in given):
        return path, given
    if given and "::" in given:
        return split_id(given)
    raise BadArgument("name the symbol with symbolId (path::Name), or with path and symbolName")
