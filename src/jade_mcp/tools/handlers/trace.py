"""trace: the import graph from one file."""

import re
from typing import Literal, NamedTuple, TypedDict

from pydantic import Field

from jade_mcp.errors import BadArgument, first_few
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Layout
from jade_mcp.index.patterns import Pattern, escape
from jade_mcp.index.roles import is_test, precedence
from jade_mcp.index.shards import Match
from jade_mcp.index.symbols import locate
from jade_mcp.index.tally import Tally
from jade_mcp.index.words import mentioned
from jade_mcp.syntax.language import folder_stems
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.regions import regions_at
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import STILL_INDEXING, await_index, note_lines
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted, dotted
from jade_mcp.workspace.source import Source

_ON_A_PAGE = 60
_PLAIN = re.compile(r"[\w./-]+", re.ASCII)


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
    tally = Tally()
    if not complete:
        tally.doubt(STILL_INDEXING)
    if graph.resolver_kind(start, source.text) is None:
        tally.doubt("Jade reads no imports in this kind of file; only other languages' imports of it are seen.")
    unresolved = graph.unresolved(None if upward else start)
    meant = graph.might_mean(unresolved, start) if upward else unresolved
    doubtful = [f"{path}:{each.line} {each.module}" for path, each in meant]
    if doubtful:
        tally.doubt(f"{counted(len(doubtful), 'import')} unresolved (no file, or several): {first_few(doubtful, 4)}")
    if upward:
        known = {start, *graph.importers(start), *(each.partition(":")[0] for each in doubtful)}
        _doubt_other_dependents(tally, start, known, call)
    tests = sum(is_test(each.path) for each in reached)
    noun = ("dependent", "") if upward else ("dependency", "dependencies")
    subject = f"{start}::{declaration.qualified}" if declaration else start
    return Reply(
        f"{subject} · {counted(len(reached), *noun)}"
        + (f" within {args.depth} steps" if args.depth > 1 else "")
        + (f", {tests:,} in tests" if tests else ""),
        (_item(each, start, layout) for each in reached),
        Provenance("structural", "imports", completeness(tally.complete)),
        [*note_lines(start, call), *tally.gaps()],
        {"path": start, "direction": args.direction, "unresolved": len(doubtful)},
        unit="files",
        total=len(reached),
        limit=None if call.budget else _ON_A_PAGE,
    )


def _doubt_other_dependents(tally: Tally, start: str, known: set[str], call: Call) -> None:
    """Name the files that may load this one without an import, and those whose imports cannot be read."""
    workspace, graph = call.worktree.workspace, call.worktree.reading.imports
    kind = graph.resolver_kind(start)
    for path, why in workspace.unseen().items():
        if path.endswith("/") or graph.resolver_kind(path) is kind:
            tally.doubt(f"not searched: {why}", [path])
    *folders, name = start.split("/")
    stem = name.partition(".")[0]
    steps = folders if stem in folder_stems() else [*folders, stem]
    # By its name where no other file has it, by the end of its path, or as the module of a dotted path in quotes.
    is_unique = sum(path.rpartition("/")[2] == name for path in workspace.files.paths()) == 1
    spellings = [rf"\b{escape(name if is_unique else '/'.join([*folders[-1:], name]))}\b"]
    if steps and stem not in folder_stems():
        spellings.append(rf"""["'](?:[\w./]*[./])?{"[./]".join(map(escape, steps[-2:]))}[.:"']""")
    places: dict[str, list[Match]] = {}
    pattern = Pattern("|".join(spellings), regex=True)
    # Each spelling that counts has the file's extension, or a quote that is followed by a separator.
    sieve = escape(name[len(stem) :] or name) + (r"""|["'][\w./-]*[./:]""" if _PLAIN.fullmatch(start) else "|[\"']")
    for match in call.worktree.reading.contents.search_code(pattern, stem, sieve):
        # One plain word in quotes is most often just a word.
        is_word = match.text[match.start : match.end].strip("\"'") == stem
        if match.path not in known and not is_word:
            places.setdefault(match.path, []).append(match)
    for path, matches in places.items():
        source = workspace.peek(path)
        offsets = [source.lines.start(each.line) + each.start for each in matches] if source else []
        regions = regions_at(path, source.text, offsets) if source else []
        lines = (each.line for each, region in zip(matches, regions, strict=False) if region != "comment")
        tally.doubt_at("names it without importing it", ((path, line) for line in lines))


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
