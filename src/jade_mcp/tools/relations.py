"""The tree of a symbol's callers, callees, subtypes, supertypes or overrides, as a reply."""

from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

from jade_mcp import limits
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.call_tree import CallTree
from jade_mcp.semantics.relatives import UNCONFIRMED, Relatives, flattened
from jade_mcp.semantics.type_tree import TypeTree
from jade_mcp.syntax.model import Declaration
from jade_mcp.tools.base import Call
from jade_mcp.tools.reply import Item
from jade_mcp.workspace.source import Source

Relation = Literal["uses", "callers", "callees", "subtypes", "supertypes", "overrides"]
_LINES_NAMED = 6


class RelativeEntry(TypedDict):
    """A row of a tree. Its parent is the nearest row above it with a smaller `depth`."""

    path: str
    lines: list[int]
    name: str
    depth: int
    confirmed: bool
    remark: NotRequired[str]


def relatives_of(source: Source, declaration: Declaration, relation: Relation, depth: int, call: Call) -> Relatives:
    worktree, deadline = call.worktree, Deadline(limits.SERVER_WAIT_SECONDS, call.cancelled)
    coverage, definitions = worktree.editing.coverage, worktree.reading.definitions
    calls = CallTree(coverage, worktree.editing.references, definitions, deadline)
    types = TypeTree(coverage, definitions, deadline)
    walk, usual = {
        "callers": (calls.callers, 1),
        "callees": (calls.callees, 1),
        "subtypes": (types.subtypes, limits.TREE_DEPTH),
        "supertypes": (types.supertypes, limits.TREE_DEPTH),
        "overrides": (types.overrides, limits.TREE_DEPTH),
    }[relation]
    return walk(source, declaration, depth or usual)


def tree_items(found: Relatives) -> Iterator[Item[RelativeEntry]]:
    previous = ""
    for depth, row in flattened(found.top):
        numbers = ",".join(map(str, row.lines[:_LINES_NAMED])) + (",…" if row.lines[_LINES_NAMED:] else "")
        place = f"{_shortened(row.path, previous)}:{numbers}" if row.path else ""
        head = " ".join(filter(None, [place, row.name, row.remark and f"[{row.remark}]"]))
        confirmed = found.exact and row.remark != UNCONFIRMED
        data = RelativeEntry(path=row.path, lines=row.lines, name=row.name, depth=depth, confirmed=confirmed)
        if row.remark:
            data["remark"] = row.remark
        yield Item("  " * (depth - 1) + head, data=data)
        previous = row.path or previous


def _shortened(path: str, previous: str) -> str:
    """Without the file, or the folder, that the row before has named."""
    if path == previous:
        return ""
    folder, _, name = path.rpartition("/")
    return f"…/{name}" if "/" in folder and folder == previous.rpartition("/")[0] else path
