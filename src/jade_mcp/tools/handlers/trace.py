"""trace: the import graph from one file."""

from typing import Literal, NamedTuple, TypedDict

from pydantic import Field

from jade_mcp.errors import BadArgument, first_few
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Layout
from jade_mcp.index.roles import is_test, precedence
from jade_mcp.index.symbols import locate
from jade_mcp.index.words import mentioned
from jade_mcp.syntax.model import Declaration
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import STILL_INDEXING, await_index, note_lines
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted, dotted
from jade_mcp.workspace.source import Source

_ON_A_PAGE = 60


class TraceArguments(Arguments):
    path: str
    symbol_name: str = Field("", description="Only edges that concern it")
    direction: Literal["dependents", "dependencies"] = "dependents"
    depth: int = Field(1, ge=1)


class _Reached(NamedTuple):
    path: str
    depth: int
    via: str


class TraceResult(TypedDict):
    path: str
    direction: str
    unresolved: int


class ReachedEntry(TypedDict, total=False):
    """A file, `depth` imports away. The marks after that are there only where they apply."""

    path: str
    depth: int
    test: bool
    entryPoint: bool
    package: str
    via: str


@tool(TraceArguments, read_only=True, budget=1500)
def trace(args: TraceArguments, call: Call) -> Reply[TraceResult, ReachedEntry]:
    """The files that import this one, or that it imports, marking tests and entry points: what a change touches."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    graph, layout = call.worktree.reading.imports, call.worktree.reading.layout
    source = workspace.read(args.path)
    start, upward = source.path, args.direction == "dependents"
    declaration = locate(source, index.outline(source), args.symbol_name) if args.symbol_name else None
    if start not in workspace.files:
        raise BadArgument(f"{start} is ignored or generated, so it is not in the import graph")
    complete = await_index(call)
    first = _dependents(source, declaration, graph, index) if upward else _dependencies(source, declaration, graph)
    reached = _spread(graph, start, first, args.depth, upward)
    remarks = note_lines(start, call) + ([] if complete else [STILL_INDEXING])
    if graph.resolver_kind(start, source.text) is None:
        remarks.append("Jade reads no imports in this kind of file; only other languages' imports of it are seen.")
    unresolved = graph.unresolved(None if upward else start)
    doubtful = [
        f"{path}:{each.line} {each.module}"
        for path, each in unresolved
        if not upward or graph.might_mean(path, each, start)
    ]
    if doubtful:
        remarks.append(f"{counted(len(doubtful), 'import')} unresolved (no file, or several): {first_few(doubtful, 4)}")
    tests = sum(is_test(each.path) for each in reached)
    noun = ("dependent", "") if upward else ("dependency", "dependencies")
    subject = f"{start}::{declaration.qualified}" if declaration else start
    return Reply(
        f"{subject} · {counted(len(reached), *noun)}"
        + (f" within {args.depth} steps" if args.depth > 1 else "")
        + (f", {tests:,} in tests" if tests else ""),
        (_item(each, start, layout) for each in reached),
        Provenance("structural", "imports", completeness(complete and not doubtful)),
        remarks,
        {"path": start, "direction": args.direction, "unresolved": len(doubtful)},
        unit="files",
        total=len(reached),
        limit=_ON_A_PAGE,
    )


def _item(reached: _Reached, start: str, layout: Layout) -> Item[ReachedEntry]:
    path, depth, via = reached
    data, marks = ReachedEntry(path=path, depth=depth), []
    if is_test(path):
        data["test"] = True
        marks.append("test")
    if layout.is_entry_point(path):
        data["entryPoint"] = True
        marks.append("entry point")
    if (home := layout.package_of(path)) and home.name and home != layout.package_of(via):
        data["package"] = home.name
        marks.append(f"package {home.name}")
    if via != start:
        data["via"] = via
        marks.append(f"via {via}")
    return Item(dotted(path, *marks), data=data)


def _dependents(source: Source, declaration: Declaration | None, graph: ImportGraph, index: Index) -> dict[str, str]:
    """Each direct dependent, and the file that it imports: this one, or one that re-exports it."""
    outermost = declaration.qualified.partition(".")[0] if declaration else ""
    found = graph.importers(source.path, outermost)
    if declaration and declaration.container:
        holding = set(index.files_with(declaration.name))
        return {path: via for path, via in found.items() if path in holding}
    return found


def _dependencies(source: Source, declaration: Declaration | None, graph: ImportGraph) -> dict[str, str]:
    targets = graph.dependencies(source.path)
    if declaration:
        words = mentioned(source.text[declaration.start : declaration.end])
        links = graph.links(source.path)
        named = {link.target.path for link in links if link.local not in ("", "*")}
        used = {link.target.path for link in links if link.local.partition(".")[0] in words}
        targets = [
            each for each in targets if each in used or (each not in named and words & graph.declared_names(each))
        ]
    return dict.fromkeys(targets, source.path)


def _spread(graph: ImportGraph, start: str, first: dict[str, str], most: int, upward: bool) -> list[_Reached]:
    reached: dict[str, _Reached] = {}
    level, depth = first, 1
    while level:
        ordered = sorted(level, key=lambda path: (precedence(path), level[path] != start, path))
        reached.update((path, _Reached(path, depth, level[path])) for path in ordered)
        if depth == most:
            break
        onward = graph.reach(ordered, upward)
        level = {
            each: path for path in reversed(ordered) for each in onward[path] if each not in reached and each != start
        }
        depth += 1
    return list(reached.values())
