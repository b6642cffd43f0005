"""grep: text search in the workspace or in a dependency."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple, TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument
from jade_mcp.index.contents import Contents, FixedContents
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.globs import path_filter
from jade_mcp.index.roles import precedence
from jade_mcp.index.search import TextSearch, lines_matched, search_text
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import existing, fair_order, queries_of
from jade_mcp.tools.matches import BlockEntry, HolderEntry, MatchEntry, holder_items, line_items
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted

_FILES_SHOWN_AS_SYMBOLS = 100
_SYMBOLS_BUDGET_TOKENS = 3000
_ROOM_FOR_THE_REST = 1000
_FEW_MATCHES = 5


class GrepArguments(Arguments):
    query: str | None = None
    queries: list[str] = []  # noqa: RUF012
    regex: bool = Field(False, description="RE2; \\n spans lines")
    structural: bool = Field(False, description="The query is code with holes: f($X, $$$REST)")
    ignore_case: bool = False
    path: str = Field("", description="File or folder")
    glob: str = ""
    exclude: str = Field("", description="Substring or glob")
    show: Literal["lines", "symbols", "files"] = "lines"
    context: int = Field(0, ge=0, description="Lines around")
    before: int | None = Field(None, ge=0)
    after: int | None = Field(None, ge=0)
    limit: int = Field(40, ge=1)
    dependency: str = Field("", description="Search this package instead")
    synonyms: ClassVar[Mapping[str, str]] = {"pattern": "query", "include": "glob"}


class _Scope(NamedTuple):
    contents: Contents | FixedContents
    wanted: Callable[[str], bool] | None
    title: str = ""
    unseen: Mapping[str, str] = {}


class GrepResult(TypedDict):
    matches: int
    files: int
    searched: int


class MatchingFileEntry(TypedDict):
    """A file, and how many of its lines match."""

    path: str
    matches: int


GrepReply = Reply[GrepResult, MatchEntry | HolderEntry | BlockEntry | MatchingFileEntry]


@tool(GrepArguments, read_only=True, budget=2000)
def grep(args: GrepArguments, call: Call) -> GrepReply:
    """Search file contents; literal unless regex. Gives path:line matches, or the symbols around them."""
    scope = _scope(args, call)
    tally = Tally(unseen=scope.unseen)
    searches = _structural_searches(args, scope, tally, call) if args.structural else _searches(args, scope, call)
    counts, searched = lines_matched(searches), searches[0].counts.searched
    total = sum(counts.values())
    # Each match of a shape counts, as it does for a rewrite, even where two share a line.
    matches = sum(search.total for search in searches) if args.structural else total
    headline = f"{counted(matches, 'match', 'matches')} in {counted(len(counts), 'file')}{scope.title}"
    if not total:
        headline = f"no matches in {counted(searched, 'file')}{scope.title}"
    elif len(searches) > 1:
        # A query may hold a line break, and line 1 may not.
        each = (f"{search.query}: {search.total:,}".replace("\n", r"\n") for search in searches)
        headline += f" ({', '.join(each)})"
    notes = [search.remark for search in searches if search.remark]
    if call.profile.terse and not (args.ignore_case or args.structural):
        notes += _other_cases(searches, args, scope)
    if not tally.complete:
        notes.append(f"not searched: {'; '.join(tally.gaps())}")
    elif not searched and (args.path or args.glob or args.exclude):
        notes.append("path, glob and exclude leave no file to search; ignored folders and binaries are skipped.")
    result = GrepResult(matches=matches, files=len(counts), searched=searched)
    provenance = Provenance("exact", "text", completeness(tally.complete))
    if args.structural:
        provenance = provenance._replace(certainty="structural", source="ast-grep")
    reply: GrepReply = Reply(headline, (), provenance, notes, result, limit=args.limit)
    found = [search for search in searches if search.total]
    if args.show == "files":
        return _as_files(reply, counts)
    return _as_symbols(reply, found, call) if args.show == "symbols" else _as_lines(reply, found, total, args)


def _scope(args: GrepArguments, call: Call) -> _Scope:
    workspace, sources = call.worktree.workspace, call.worktree.reading.dependencies
    if args.dependency or args.path.startswith(PREFIX):
        dependency, under = sources.split(args.path) if args.path.startswith(PREFIX) else (None, args.path)
        dependency = dependency or sources.open(args.dependency)
        wanted = path_filter(under.strip("/"), args.glob, args.exclude, dependency.paths)
        files = dependency.files(list(filter(wanted, dependency.paths)))
        contents = FixedContents((dependency.label(path), data) for path, data in files)
        return _Scope(contents, None, f" of {dependency.title}")
    under = existing(workspace, args.path) if args.path else ""
    if under and not (workspace.root / under).is_dir():
        return _Scope(FixedContents([(under, workspace.read(under).data)]), None)
    paths = workspace.files.paths() if args.glob or args.exclude else ()
    wanted, in_folders = path_filter(under, args.glob, args.exclude, paths), path_filter(under, "", args.exclude, paths)

    def could_match(path: str) -> bool:
        # A folder that cannot be listed may hold files of any name.
        allows = in_folders if path.endswith("/") else wanted
        return not allows or allows(path) or (path.endswith("/") and under.startswith(path))

    unseen = {path: why for path, why in workspace.unseen().items() if could_match(path)}
    return _Scope(call.worktree.reading.contents, wanted, unseen=unseen)


def _searches(args: GrepArguments, scope: _Scope, call: Call) -> list[TextSearch]:
    """Searches again if a file that would be quoted, or that might have matched, turns out to have changed."""
    queries = [query.replace("\r\n", "\n").strip("\r\n") for query in queries_of(args.query, args.queries)]
    if not all(queries):
        raise BadArgument("the query holds nothing but a line break")

    def search_all() -> list[TextSearch]:
        return [search_text(query, args.regex, args.ignore_case, scope.contents, scope.wanted) for query in queries]

    searches, files = search_all(), call.worktree.workspace.files
    if isinstance(scope.contents, FixedContents):
        return searches
    cursor = files.last_cursor
    if not all(search.total for search in searches):
        files.refresh(thorough=True)
    quoted = (path for search in searches for path in search.paths(args.limit)[: args.limit])
    return searches if scope.contents.verify(quoted) and cursor == files.last_cursor else search_all()


def _structural_searches(args: GrepArguments, scope: _Scope, tally: Tally, call: Call) -> list[TextSearch]:
    from jade_mcp.index.structural import search_shapes

    if args.regex or args.ignore_case:
        raise BadArgument("a structural query takes neither regex nor ignoreCase")
    if isinstance(scope.contents, FixedContents):
        paths = scope.contents.paths
    else:
        call.worktree.workspace.files.refresh(thorough=True)
        paths = list(filter(scope.wanted, call.worktree.workspace.files.paths()))
    deadline = Deadline(limits.MATCHING_SECONDS, call.cancelled)
    queries = queries_of(args.query, args.queries)
    return [search_shapes(each, scope.contents, paths, tally, call.worktree.children, deadline) for each in queries]


def _other_cases(searches: list[TextSearch], args: GrepArguments, scope: _Scope) -> Iterator[str]:
    """Says so where a query has few matches, and would have far more in any case."""
    for search in searches:
        if search.total <= _FEW_MATCHES and not search.remark:
            more = search_text(search.query, args.regex, True, scope.contents, scope.wanted)
            if more.total > 3 * search.total and not more.remark:
                yield f"with ignoreCase, {search.query} has {counted(more.total, 'match', 'matches')}"


def _as_lines(reply: GrepReply, found: list[TextSearch], total: int, args: GrepArguments) -> GrepReply:
    before, after = (
        min(args.context if n is None else n, limits.GREP_CONTEXT_LINES) for n in (args.before, args.after)
    )
    share = max(args.limit // max(len(found), 1), 1)
    matches = fair_order((search.matches(*search.paths(args.limit)) for search in found), share)
    if len(found) > 1 and total <= args.limit:
        # All will be shown, so each file's lines can stand together.
        matches = iter(sorted(matches))
    has_context = before or after or any(search.spans_lines for search in found)
    items = line_items(matches, found, before, after)
    return replace(reply, items=items, unit="matches", total=total, optional_detail="context" if has_context else "")


def _as_files(reply: GrepReply, counts: dict[str, int]) -> GrepReply:
    items = (
        Item(f"{path}: {counts[path]:,}", data=MatchingFileEntry(path=path, matches=counts[path]))
        for path in sorted(counts, key=precedence)
    )
    return replace(reply, items=items, unit="files", total=len(counts))


def _as_symbols(reply: GrepReply, found: list[TextSearch], call: Call) -> GrepReply:
    # The query with the fewest matches is the most telling, so its files lead.
    rarest_first = sorted(found, key=lambda search: search.total)
    paths = sorted(dict.fromkeys(path for search in rarest_first for path in search.counts.lines), key=precedence)
    room = (call.budget or _SYMBOLS_BUDGET_TOKENS) * limits.BYTES_PER_TOKEN - _ROOM_FOR_THE_REST
    items = holder_items(paths[:_FILES_SHOWN_AS_SYMBOLS], found, call, room)
    if rest := paths[_FILES_SHOWN_AS_SYMBOLS:]:
        note = f"{counted(len(rest), 'more file')} not shown: narrow the search, or send show=files."
        provenance = reply.provenance and reply.provenance._replace(completeness="may be incomplete")
        reply = replace(reply, provenance=provenance, notes=[*reply.notes, note])
    return replace(reply, items=items, unit="places", budget=_SYMBOLS_BUDGET_TOKENS)
