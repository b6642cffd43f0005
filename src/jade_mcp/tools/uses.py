"""What the tools that list a symbol's uses have in common."""

from typing import TypedDict

from jade_mcp import limits
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.references import Uses
from jade_mcp.syntax.model import Declaration
from jade_mcp.tools.base import Call
from jade_mcp.tools.reply import Provenance, completeness
from jade_mcp.workspace.source import Source

# `in` names the declaration that holds the line.
UseEntry = TypedDict("UseEntry", {"path": str, "line": int, "code": str, "in": str, "confirmed": bool})


def uses_of(source: Source, declaration: Declaration, call: Call) -> Uses:
    deadline = Deadline(limits.SERVER_WAIT_SECONDS, call.cancelled)
    return call.worktree.editing.references.find(source, declaration, deadline)


def provenance_of_uses(uses: Uses) -> Provenance:
    return Provenance("exact" if uses.exact else "approximate", uses.source, completeness(uses.complete))
