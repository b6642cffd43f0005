"""`references`: the uses of a symbol."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument
from jade_mcp.index.index import Index
from jade_mcp.index.symbols import enclosing, symbol_id, symbol_name
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.mentions import Mention, clipped
from jade_mcp.semantics.references import Uses, written_name
from jade_mcp.semantics.relatives import UNCONFIRMED, Relatives, flattened
from jade_mcp.syntax.model import Declaration
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.relations import Relation, RelativeEntry, relatives_of, tree_items
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted
from jade_mcp.workspace.source import Source

_GAPS_SHOWN = 6
# `in` names the declaration that holds the line.
UseEntry = TypedDict("UseEntry", {"path": str, "line": int, "code": str, "in": str, "confirmed": bool})


class ReferencesResult(TypedDict):
    id: str
    uses: int
    unconfirmed: int


class ReferencesArguments(SymbolArguments):
    relation: Relation = "uses"
    depth: int = Field(0, ge=0, le=limits.TREE_DEPTH, description="Default 1 for calls, all for types")


ReferencesReply = Reply[ReferencesResult, UseEntry | RelativeEntry]


@tool(ReferencesArguments, read_only=True, budget=2500)
def references(args: ReferencesArguments, call: Call) -> ReferencesReply:
    """List a symbol's uses from a language server, checked against a text search; or a tree of its relations."""
    if args.relation == "uses" and args.depth > 1:
        raise BadArgument("depth needs a relation", "Send relation=callers.")
    index = call.worktree.reading.index
    path, wanted = args.target
    source, declaration = call.worktree.editing.references.declaration(call.worktree.workspace.read(path), wanted)
    name, identifier = written_name(source, declaration), symbol_id(source.path, index.outline(source), declaration)
    if args.relation != "uses":
        return _tree(relatives_of(source, declaration, args.relation, args.depth, call), identifier, args)
    uses = uses_of(source, declaration, call)
    main = uses.confirmed if uses.exact else uses.unconfirmed
    found = counted(len(main), "use") if uses.exact else counted(len(main), "match", "matches")
    files = f" in {counted(len({each.path for each in main}), 'file')}" if main else ""
    doubtful = uses.unconfirmed if uses.exact else []
    sure_lines, doubtful_lines = ({(each.path, each.line) for each in group} for group in (main, doubtful))
    apart = [each for each in doubtful if (each.path, each.line) not in sure_lines]
    items = [
        *_items(main, name, index, uses.exact, dict.fromkeys(doubtful_lines, "partly unconfirmed")),
        *_items(apart, name, index, False, dict.fromkeys(doubtful_lines, "unconfirmed")),
    ]
    headline = found + files + (f", {len(doubtful):,} unconfirmed" if doubtful else "")
    return Reply(
        headline if identifier == "::".join(args.target) else f"{identifier} · {headline}",
        items,
        provenance_of_uses(uses),
        [*uses.notes, *_not_listed(uses)],
        {"id": identifier, "uses": len(uses.confirmed), "unconfirmed": len(uses.unconfirmed)},
        unit="lines",
        optional_detail="code",
    )


def _tree(found: Relatives, identifier: str, args: ReferencesArguments) -> ReferencesReply:
    rows = [row for _, row in flattened(found.top)]
    sure = len({row.identity for row in rows if row.remark != UNCONFIRMED})
    doubtful = [row for row in rows if row.remark == UNCONFIRMED]
    headline = counted(sure, args.relation.removesuffix("s")) + (f", {len(doubtful):,} unconfirmed" if doubtful else "")
    gaps = found.tally.gaps(besides={(row.path, line) for row in doubtful for line in row.lines})
    return Reply(
        headline if identifier == "::".join(args.target) else f"{identifier} · {headline}",
        list(tree_items(found)),
        Provenance("exact" if found.exact else "approximate", found.source, completeness(found.tally.complete)),
        [
            *found.notes,
            *(f"unverified: {gap}" for gap in gaps[:_GAPS_SHOWN]),
            *(["and more"] if gaps[_GAPS_SHOWN:] else []),
        ],
        {"id": identifier, "uses": sure, "unconfirmed": len(doubtful)},
        unit="rows",
    )


def _items(
    mentions: Sequence[Mention], name: str, index: Index, confirmed: bool, tags: Mapping[tuple[str, int], str]
) -> Iterator[Item[UseEntry]]:
    for path, in_file in groupby(mentions, lambda each: each.path):
        outline = index.indexed(path)
        for each in {each.line: each for each in in_file}.values():
            holder = enclosing(outline, each.line)
            inside = symbol_name(outline, holder) if holder else ""
            labels = "; ".join(filter(None, [tags.get((path, each.line)), inside and f"in {inside}"]))
            where, code, labels = f"{path}:{each.line}", clipped(each.text, name), labels and f"  [{labels}]"
            data: UseEntry = {"path": path, "line": each.line, "code": code, "in": inside, "confirmed": confirmed}
            yield Item(f"{where}: {code}{labels}", data=data, brief=where + labels, file=path)


def _not_listed(uses: Uses) -> list[str]:
    counts = uses.tally.counts
    parts = [
        f"{counts['other']:,} of other symbols with this name" if counts["other"] else "",
        f"{counts['prose']:,} in comments and strings" if counts["prose"] else "",
        f"those in {counted(counts['document'], 'file')} of other kinds" if counts["document"] else "",
    ]
    return [f"matches not listed: {', '.join(filter(None, parts))}"] if any(parts) else []


def uses_of(source: Source, declaration: Declaration, call: Call) -> Uses:
    deadline = Deadline(limits.SERVER_WAIT_SECONDS, call.cancelled)
    return call.worktree.editing.references.find(source, declaration, deadline)


def provenance_of_uses(uses: Uses) -> Provenance:
    return Provenance("exact" if uses.exact else "approximate", uses.source, completeness(uses.complete))
