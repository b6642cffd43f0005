"""grep: text search in the workspace or in a dependency."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument
from jade_mcp.index.contents import Contents, Counts, FixedContents
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.globs import path_filter
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.roles import precedence
from jade_mcp.index.shards import Match, matches_in
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import clipped, existing, fair_order, queries_of
from jade_mcp.tools.reply import Item, Provenance, Reply, counted
from jade_mcp.workspace.positions import indentation

_LOOKS_LIKE_A_PATTERN = re.compile(r"[^|\s]\\?\|[^|\s]|\.[*+]|\\[bswdSWD(.\[]|^\^|.\$$|\[\^?\w-\w|\(\?[i:]")
_BASIC_SYNTAX = re.compile(r"\\([|()+?])")


class GrepArguments(Arguments):
    query: str | None = None
    queries: list[str] = []  # noqa: RUF012
    regex: bool = Field(False, description="RE2")
    ignore_case: bool = False
    path: str = Field("", description="File or folder")
    glob: str = ""
    exclude: str = Field("", description="Substring or glob")
    context: int = Field(0, ge=0, description="Lines around")
    limit: int = Field(40, ge=1)
    dependency: str = Field("", description="Search this package instead")
    synonyms: ClassVar[Mapping[str, str]] = {"pattern": "query", "include": "glob"}


@dataclass(frozen=True)
class _Scope:
    contents: Contents | FixedContents
    wanted: Callable[[str], bool] | None
    title: str = ""


@dataclass(frozen=True)
class _Search:
    query: str
    pattern: Pattern
    counts: Counts
    remark: str = ""

    @property
    def total(self) -> int:
        return sum(self.counts.lines.values())


class GrepResult(TypedDict):
    matches: int
    files: int
    searched: int


class MatchEntry(TypedDict):
    """A matching line."""

    path: str
    line: int
    match: str


@tool(GrepArguments, read_only=True, budget=2000)
def grep(args: GrepArguments, call: Call) -> Reply[GrepResult, MatchEntry]:
    """Search file contents line by line; literal unless regex. Gives path:line matches and the true total."""
    workspace, contents = call.worktree.workspace, call.worktree.reading.contents
    queries = queries_of(args.query, args.queries)
    if any("\n" in query.strip("\r\n") or not query.strip("\r\n") for query in queries):
        raise BadArgument("grep matches within one line, and the query holds a line break", "Search for one line.")
    queries = [query.strip("\r\n") for query in queries]
    scope = _scope(args, call)
    searches = [_search(query, args, scope) for query in queries]
    if scope.contents is contents:
        cursor = workspace.files.last_cursor
        if not all(search.total for search in searches):
            workspace.files.refresh(thorough=True)
        quoted = (path for search in searches for path in _ordered(search, args.limit)[: args.limit])
        if not contents.verify(quoted) or cursor != workspace.files.last_cursor:
            searches = [_search(query, args, scope) for query in queries]

    found = [search for search in searches if search.total]
    union = found[0].counts if len(found) == 1 else searches[0].counts
    if len(found) > 1:
        holding = {path for search in found for path in search.counts.lines}
        union = scope.contents.count(Pattern.any_of(search.pattern for search in found), holding.__contains__)
    total, searched = sum(union.lines.values()), searches[0].counts.searched
    headline = f"{counted(total, 'match', 'matches')} in {counted(len(union.lines), 'file')}{scope.title}"
    if not total:
        headline = f"no matches in {counted(searched, 'file')}{scope.title}"
    if len(searches) > 1 and total:
        headline += f" ({', '.join(f'{search.query}: {search.total:,}' for search in searches)})"
    notes = [search.remark for search in searches if search.remark]
    if not searched and (args.path or args.glob or args.exclude):
        notes.append("path, glob and exclude leave no file to search; ignored folders and binaries are skipped.")
    share = max(args.limit // max(len(found), 1), 1)
    matches = fair_order((_matches(search, scope, args.limit) for search in found), share)
    return Reply(
        headline,
        _items(matches, scope, min(args.context, limits.GREP_CONTEXT_LINES), found),
        Provenance("exact", "text"),
        notes,
        {"matches": total, "files": len(union.lines), "searched": searched},
        unit="matches",
        total=total,
        limit=args.limit,
        optional_detail="context" if args.context else "",
    )


def _scope(args: GrepArguments, call: Call) -> _Scope:
    workspace, sources = call.worktree.workspace, call.worktree.reading.dependencies
    if args.dependency or args.path.startswith(PREFIX):
        dependency, under = sources.split(args.path) if args.path.startswith(PREFIX) else (None, args.path)
        dependency = dependency or sources.open(args.dependency)
        paths = list(filter(path_filter(under.strip("/"), args.glob, args.exclude), dependency.paths))
        files = ((dependency.label(path), data) for path, data in dependency.files(paths))
        return _Scope(FixedContents(files), None, f" of {dependency.title}")
    under = existing(workspace, args.path) if args.path else ""
    if under and not (workspace.root / under).is_dir():
        return _Scope(FixedContents([(under, workspace.read(under).data)]), None)
    return _Scope(call.worktree.reading.contents, path_filter(under, args.glob, args.exclude))


def _search(query: str, args: GrepArguments, scope: _Scope) -> _Search:
    """As asked, else in the other readings of the query until one has hits."""
    readings = [(query, args.regex, "")]
    if r"\|" in query:
        readings.append((_BASIC_SYNTAX.sub(r"\1", query), True, r"read as a pattern with \| for |"))
        readings.append((query.replace(r"\|", "|"), True, r"read as a pattern with \| for |"))
    if args.regex and re.search(r"[][(){}*+?|^$\\]", query):
        readings.append((query, False, "read as literal text"))
    elif not args.regex and _LOOKS_LIKE_A_PATTERN.search(query):
        readings.append((query, True, "read as a pattern"))
    as_asked: _Search | BadArgument | None = None
    for text, regex, how in readings:
        try:
            pattern = Pattern(text, regex=regex, ignore_case=args.ignore_case)
        except BadArgument as error:
            as_asked = as_asked or error
            continue
        if how and regex and pattern.first(b"", 0, 0)[0] == 0:
            continue  # It would match every line.
        why = "is not a valid pattern" if isinstance(as_asked, BadArgument) else "has no hits as given"
        search = _Search(query, pattern, scope.contents.count(pattern, scope.wanted), how and f"{query} {why}; {how}.")
        if search.total:
            return search
        as_asked = as_asked or search
    if isinstance(as_asked, BadArgument):
        raise as_asked
    assert as_asked
    return as_asked


def _ordered(search: _Search, limit: int) -> list[str]:
    """Source comes first when not everything will be shown."""
    return sorted(search.counts.lines, key=precedence) if search.total > limit else list(search.counts.lines)


def _matches(search: _Search, scope: _Scope, limit: int) -> Iterator[Match]:
    for path in _ordered(search, limit):
        yield from matches_in(path, scope.contents.data(path), search.pattern)


def _items(
    matches: Iterator[Match], scope: _Scope, context: int, searches: list[_Search]
) -> Iterator[Item[MatchEntry]]:
    shown: set[tuple[str, int]] = set()
    path, lines, matching = "", [b""], set()
    for match in matches:
        if (match.path, match.line) in shown:
            continue
        # A lone line's indentation says nothing, unless it is what was searched for.
        indent = 0 if context else min(len(indentation(match.text)), match.start)
        text = clipped(match.text[indent:], match.start - indent, match.end - indent)
        head, data = f"{match.path}:{match.line}: {text}", MatchEntry(path=match.path, line=match.line, match=text)
        if not context:
            if len(searches) > 1:
                shown.add((match.path, match.line))
            yield Item(head, data=data)
            continue
        if match.path != path:
            path, whole = match.path, scope.contents.data(match.path)
            lines = whole.split(b"\n")[:-1]
            matching = {each.line for search in searches for each in matches_in(path, whole, search.pattern)}
        block: dict[int, str] = {match.line: head}
        for step in (-1, 1):
            for number in range(match.line + step, match.line + step * (context + 1), step):
                if not 0 < number <= len(lines) or number in matching or (path, number) in shown:
                    break
                block[number] = f"{number}- {clipped(lines[number - 1].decode())}"
        if (top := min(block)) != match.line and (path, top - 1) not in shown:
            block[top] = f"{path}-{block[top]}"
        shown.update((path, number) for number in block)
        yield Item("", "\n".join(block[number] for number in sorted(block)), data, head)
