"""changes: the files and symbols that differ from an earlier state, and what depends on them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypedDict

from pydantic import Field

from jade_mcp.errors import BadArgument, NotFound, Unavailable
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.imports.reexports import importers
from jade_mcp.index.index import Index
from jade_mcp.index.roles import precedence
from jade_mcp.index.symbols import changed_symbols
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import STILL_INDEXING, await_index
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted, dotted, listed
from jade_mcp.workspace.changeset import changes_since
from jade_mcp.workspace.diffs import TextDiff
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.git import Git
from jade_mcp.workspace.text import decode
from jade_mcp.workspace.workspace import Workspace

_BASE_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_DEPENDENTS_NAMED = 5
_SYMBOLS_NAMED = 12


class ChangesArguments(Arguments):
    since: str = Field("", description="Git revision, rN or cp-N; default HEAD")
    scope: Literal["branch"] | None = Field(None, description="Since the branch left its base")


class _Changed(NamedTuple):
    change: Change
    before: str | None
    after: str | None
    added: int
    removed: int


class ChangesResult(TypedDict):
    since: str
    revision: str
    files: int


class ChangeEntry(TypedDict):
    """A file, changed `by` Jade or from outside."""

    path: str
    status: str
    by: str
    linesAdded: int
    linesRemoved: int
    dependents: int


@tool(ChangesArguments, read_only=True, budget=2000)
def changes(args: ChangesArguments, call: Call) -> Reply[ChangesResult, ChangeEntry]:
    """Review: the files and symbols changed by anyone, their dependents, and whether the last checks still hold."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    since, label = _branch_point(workspace.git, args.since) if args.scope else (args.since, "")
    changeset = changes_since(workspace, since)
    changed = [_measured(change) for change in changeset.changes]
    graph = call.worktree.reading.imports
    complete = not any(graph.resolver_kind(each.change.path) for each in changed) or await_index(call)
    added, removed = sum(each.added for each in changed), sum(each.removed for each in changed)
    size = f"{counted(len(changed), 'file')} changed" if changed else "no changes"
    headline = dotted(f"{size} since {label or changeset.base}", f"+{added:,} -{removed:,}" if changed else "")
    checks = call.worktree.checking.verdicts.lines()
    notes = [*filter(None, [changeset.note]), *changeset.skipped, *([] if complete else [STILL_INDEXING])]
    notes += [f"last check: {line}" for line in checks]
    is_whole = complete and not changeset.skipped and not changeset.note
    return Reply(
        f"{headline} · r{workspace.revision}",
        _items(changed, workspace, index, graph),
        Provenance("structural", "tree-sitter", completeness(is_whole)) if changed else None,
        notes,
        {"since": label or changeset.base, "revision": f"r{workspace.revision}", "files": len(changed)},
        unit="files",
        total=len(changed),
        optional_detail="symbols",
    )


def _branch_point(git: Git, base: str) -> tuple[str, str]:
    if problem := git.problem:
        raise Unavailable(f"there is no branch: {problem}")
    for name in [base] if base else _BASE_BRANCHES:
        try:
            commit = git.commit_of(name)
        except NotFound:
            if base:
                raise
            continue
        if point := git.run("merge-base", "HEAD", commit, accept=(0, 1)).decode().strip():
            return point, f"{name} (branch point {point[:8]})"
    raise BadArgument("no base branch shares history with HEAD", "Name one in since.")


def _text(state: FileState | None) -> str | None:
    decoded = decode(state.data) if state and not state.is_link else None
    return decoded[0] if decoded else None


def _measured(change: Change) -> _Changed:
    before, after = _text(change.before), _text(change.after)
    diff = TextDiff(before or "", after or "")
    return _Changed(change, before, after, diff.added, diff.removed)


def _items(
    changed: list[_Changed], workspace: Workspace, index: Index, graph: ImportGraph
) -> Iterator[Item[ChangeEntry]]:
    latest = {entry.path: entry for entry in workspace.journal.entries(0)} if changed else {}
    orphans = graph.would_import({each.change.path: each.before or "" for each in changed if each.change.after is None})
    for change, before, after, added, removed in changed:
        path = change.path
        status = "added" if change.before is None else "deleted" if change.after is None else "modified"
        origin = "Jade" if path in latest and latest[path].origin == "edit" else "outside"
        size = f"+{added} -{removed}" if added or removed else "" if status != "modified" else "no line differs"
        size = "binary or link" if before is after is None else size
        head = dotted(path, "" if status == "modified" else status, size, "" if origin == "Jade" else "from outside")
        symbols = changed_symbols(path, before, after)
        by_change = {kind: names for kind in ("changed", "added", "removed") if (names := _named(symbols, kind))}
        lines = [f" {kind} {listed(names, _SYMBOLS_NAMED)}" for kind, names in by_change.items()]
        gone = change.after is None
        dependents = sorted(orphans.get(path, ()) if gone else importers(graph, index, path), key=precedence)
        if dependents:
            lines.append(f" {'still imported' if gone else 'imported'} by {listed(dependents, _DEPENDENTS_NAMED)}")
        data = ChangeEntry(
            path=path, status=status, by=origin, linesAdded=added, linesRemoved=removed, dependents=len(dependents)
        )
        yield Item(head, "\n".join(lines), data, head)


def _named(symbols: list[tuple[str, str]], kind: str) -> list[str]:
    return [name for change, name in symbols if change == kind]
