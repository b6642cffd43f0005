"""find: declarations by name, with their bodies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar, Never

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument, first_few
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.focus import WHOLE_LINES
from jade_mcp.index.folds import fold, line_range
from jade_mcp.index.globs import path_filter
from jade_mcp.index.lookup import DependencyTable, Fit, Hit, Table, kinds_meant, look_up, name_in
from jade_mcp.index.symbols import candidates, symbol_id
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import (
    DeclarationEntry,
    declaration_excerpt,
    existing,
    fair_order,
    provenance_of,
    queries_of,
    unread_code,
    with_folds,
)
from jade_mcp.tools.focusing import focused_excerpt
from jade_mcp.tools.reply import Excerpt, Item, Reply, counted
from jade_mcp.workspace.source import Source

_SYMBOL_ID = re.compile(r"([^\n(]*?[./][^\n(]*?|[^\s:(]+)::(.+)")
# Of a pasted declaration, only the start is read.
_LONGEST_QUERY = 600
_SIGNATURE_ROOM = 4000
_PLACE = re.compile(r"(.+?)(?::([0-9]{1,9})(?::[0-9]+)?)?", re.DOTALL)


class FindArguments(Arguments):
    query: str | None = Field(None, description="Name, Class.method or symbol id")
    queries: list[str] = []  # noqa: RUF012
    kind: str = Field("", description="function, class, type…")
    path: str = Field("", description="File or folder")
    seen_from: str = Field("", alias="from", description="Resolve as this path[:line] sees it")
    limit: int = Field(5, ge=1)
    max_lines: int = Field(0, ge=0)
    focus: str = Field("", description="Plain words; folds the rest")
    dependency: str = Field("", description="Search this package instead")
    synonyms: ClassVar[Mapping[str, str]] = {"name": "query", "symbolName": "query", "symbolId": "query"}


class _Finder:
    def __init__(self, args: FindArguments, call: Call) -> None:
        self.call, self.with_methods = call, call.profile.terse
        self.args, self.workspace, self.reading = args, call.worktree.workspace, call.worktree.reading
        self.index, self.sources = self.reading.index, self.reading.dependencies

    def table(self) -> tuple[Table, str]:
        """Where to look, and the folder to keep to."""
        path = self.args.path
        if path.startswith(PREFIX) or self.args.dependency:
            dependency, under = self.sources.split(path) if path.startswith(PREFIX) else (None, path)
            dependency = dependency or self.sources.open(self.args.dependency)
            return DependencyTable(dependency), dependency.label(under).rstrip("/")
        return self.index, existing(self.workspace, path) if path else ""

    def read(self, path: str) -> tuple[Source, Outline]:
        source = self.sources.read(path)[1] if path.startswith(PREFIX) else self.workspace.read(path)
        return source, self.index.outline(source)

    def hits(self, query: str, table: Table, under: str) -> tuple[list[Hit], str]:
        """The hits, and a remark if they are not exactly what was asked for."""
        kinds = kinds_meant(self.args.kind)
        if (identified := _SYMBOL_ID.fullmatch(query)) and self._names_a_file(identified[1]):
            under, query = self.read(identified[1])[0].path, identified[2]
        if under and self._names_a_file(under, surely=True):
            source, outline = self.read(under)
            named = candidates(outline, query) or candidates(outline, name_in(query))
            if found := [Hit(source.path, outline, each) for each in named if not kinds or each.kind in kinds]:
                return found, ""
        remark = ""
        if self.args.seen_from:
            path, line = _PLACE.fullmatch(self.args.seen_from).groups()  # type: ignore[union-attr]
            if found := self.reading.definitions.resolve(self.read(path)[0], name_in(query), int(line or 0)):
                return found, ""
            remark = f"{path} neither declares nor imports {query} in a way that Jade can follow; matched by name"
        fit, found = look_up(table, query, kinds, path_filter(under))
        if table is self.index and (not found or fit is not Fit.EXACT):
            cursor = self.workspace.files.last_cursor
            self.workspace.files.refresh(thorough=True)
            if cursor != self.workspace.files.last_cursor:
                fit, found = look_up(table, query, kinds, path_filter(under))
        if not found:
            return [], self._miss(query, table, under)
        return found, remark if fit is Fit.EXACT else f"no exact {query}; matched {fit}"

    def excerpts(self, hits: Iterator[Hit]) -> Iterator[Item[Never] | Excerpt[DeclarationEntry]]:
        """Each hit as it is on the disk now, which need not be what was indexed."""
        for path, indexed, declaration in hits:
            source, outline = self.read(path)
            if outline is not indexed and declaration not in outline.declarations:
                moved = [each for each in outline.declarations if each.qualified == declaration.qualified]
                if not moved:
                    yield Item(f"{path} no longer declares {declaration.qualified}")
                    continue
                declaration = min(moved, key=lambda each: abs(each.line - declaration.line))
            yield self._excerpt(source, outline, declaration)

    def _excerpt(self, source: Source, outline: Outline, declaration: Declaration) -> Excerpt[DeclarationEntry]:
        focus, most_lines = self.args.focus.strip(), self.args.max_lines
        wanted = range(declaration.first_line, declaration.last_line + 1)
        if (
            self.with_methods
            and not most_lines
            and (whole := _with_methods(self.call, source, outline, declaration, focus))
        ):
            return whole
        if not focus or len(wanted) <= (most_lines or WHOLE_LINES):
            return declaration_excerpt(source, outline, declaration, most_lines)
        plain = declaration_excerpt(source, outline, declaration)
        return focused_excerpt(self.call, plain, outline, focus, _SIGNATURE_ROOM, most_lines)

    def _names_a_file(self, path: str, surely: bool = False) -> bool:
        if path.startswith(PREFIX):
            dependency, inside = self.sources.split(path)
            return not surely or inside in dependency.paths
        if not surely and re.search(r"/|\.[a-z]{1,5}$", path) and " " not in path:
            return True
        return path in self.workspace.files or self.workspace.peek(path) is not None

    def _miss(self, query: str, table: Table, under: str) -> str:
        place = f" in {under}" if under else ""
        if self.args.kind:
            fit, others = look_up(table, query, (), path_filter(under))
            if others and fit is Fit.EXACT:
                kinds = sorted({hit.declaration.kind for hit in others})
                return f"no {self.args.kind} {query}{place}; it is declared as {first_few(kinds)}"
        mentions = self.index.files_with(name_in(query).rpartition(".")[2] or query) if table is self.index else []
        hint = f"; the word occurs in {first_few(mentions, 3)}" if mentions else ""
        return f"no declaration of {query}{place}{hint}"


def _with_methods(
    call: Call, source: Source, outline: Outline, declaration: Declaration, focus: str
) -> Excerpt[DeclarationEntry] | None:
    """A type with the methods that its file declares outside it, if there are any: whole if short, else folded."""
    own = range(declaration.first_line, declaration.last_line + 1)
    methods = [it for it in outline.declarations if it.container == declaration.qualified and it.line not in own]
    if not methods or declaration.kind not in kinds_meant("type"):
        return None
    method_lines = {each.line for each in methods}
    holders = [
        each
        for each in outline.declarations
        if each.depth == declaration.depth and not method_lines.isdisjoint(range(each.first_line, each.last_line + 1))
    ]
    lines = {number for each in holders for number in range(each.first_line, each.last_line + 1)}
    wanted = range(min([own[0], *lines]), max([own[-1], *lines]) + 1)
    plain = declaration_excerpt(source, outline, declaration)

    def label(first: int, last: int) -> str:
        return f"{symbol_id(source.path, outline, declaration)}, with its methods · lines {line_range(first, last)}"

    whole = replace(plain, first=wanted[0], last=wanted[-1], label=label, body=None)
    if len(lines) <= WHOLE_LINES:
        return with_folds(whole, fold(source.lines, Outline(()), wanted, lines.union(own)))
    if focus:
        return focused_excerpt(call, whole, outline, f"{declaration.name}() {focus}", _SIGNATURE_ROOM)
    openers = {each.line for each in holders if each not in methods}
    return with_folds(whole, fold(source.lines, Outline(tuple(methods)), wanted, openers.union(own), _SIGNATURE_ROOM))


@tool(FindArguments, read_only=True, budget=3000)
def find(args: FindArguments, call: Call) -> Reply[Never, DeclarationEntry]:
    """Get a function, class or other declaration by name, with its body and symbol id. Cheaper than grep plus read."""
    queries = [query.strip()[:_LONGEST_QUERY] for query in queries_of(args.query, args.queries)]
    if not all(queries):
        raise BadArgument("query must not be empty")
    finder = _Finder(args, call)
    table, under = finder.table()
    groups: list[list[Hit]] = []
    remarks = []
    taken: set[tuple[str, int]] = set()
    for query in queries:
        hits, remark = finder.hits(query, table, under)
        groups.append([hit for hit in hits if (hit.path, hit.declaration.name_start) not in taken])
        taken.update((hit.path, hit.declaration.name_start) for hit in hits)
        remarks += [remark] if remark else []
    total = sum(map(len, groups))
    shown = [hit for hits in groups for hit in hits[: args.limit]]
    count = [counted(total, "declaration")] if total > 1 else []
    unread = unread_code(finder.workspace, under) if table is finder.index else []
    return Reply(
        "; ".join(remarks + count),
        finder.excerpts(fair_order(groups, args.limit)),
        provenance_of((hit.outline for hit in shown), complete=not unread),
        unread,
        unit="declarations",
        total=total,
        limit=len(shown) or None,
        # The caller has said how much it wants, so the default budget must not cut that down.
        budget=limits.MAX_BUDGET_TOKENS if args.max_lines else None,
    )
