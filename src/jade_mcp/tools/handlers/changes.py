"""changes: the files and symbols that differ from an earlier state, and what depends on them."""

import stat
from collections.abc import Iterator
from typing import Literal, TypedDict

from pydantic import Field

from jade_mcp.errors import BadArgument, NotFound, Unavailable, first_few
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.roles import precedence
from jade_mcp.index.symbols import changed_symbols
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import STILL_INDEXING, await_index
from jade_mcp.tools.patches import FilePatch
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted, dotted
from jade_mcp.workspace.changeset import changes_since
from jade_mcp.workspace.conflicts import conflict_lines
from jade_mcp.workspace.git import Git
from jade_mcp.workspace.workspace import Workspace

_BASE_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_DEPENDENTS_NAMED = 5


class ChangesArguments(Arguments):
    since: str = Field("", description="Git revision, rN or cp-N; default HEAD")
    scope: Literal["branch"] | None = Field(None, description="Since the branch left its base")


class ChangesResult(TypedDict):
    since: str
    revision: str
    files: int
    branch: str
    underWay: str
    conflicts: list[str]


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
    """Review: the branch, conflicts, changed files and symbols, their dependents, and if the last checks hold."""
    workspace, graph = call.worktree.workspace, call.worktree.reading.imports
    since, label = _branch_point(workspace.git, args.since) if args.scope else (args.since, "")
    changeset = changes_since(workspace, since)
    changed = [FilePatch(change) for change in changeset.changes]
    complete = not any(graph.resolver_kind(each.path) for each in changed) or await_index(call)
    added, removed = sum(each.added for each in changed), sum(each.removed for each in changed)
    size = f"{counted(len(changed), 'file')} changed" if changed else "no changes"
    headline = dotted(f"{size} since {label or changeset.base}", f"+{added:,} -{removed:,}" if changed else "")
    checks = call.worktree.checking.verdicts.lines()
    git = workspace.git
    branch, operation, conflicts = "" if git.problem else git.branch(), git.under_way(), git.conflicts()
    place = "" if git.problem else f"on {branch}" if branch else "detached HEAD"
    trouble = dotted(
        f"{operation} under way" if operation else "", f"{len(conflicts)} in conflict" if conflicts else ""
    )
    notes = [f"in conflict: {first_few([_conflict(workspace, path) for path in conflicts], 20)}"] if conflicts else []
    notes += [*filter(None, [changeset.note]), *changeset.skipped, *([] if complete else [STILL_INDEXING])]
    notes += [f"last check: {line}" for line in checks]
    is_whole = complete and not changeset.skipped and not changeset.note
    return Reply(
        dotted(trouble, headline, place, f"r{workspace.revision}"),
        _items(changed, workspace, graph),
        Provenance("structural", "tree-sitter", completeness(is_whole)) if changed else None,
        notes,
        ChangesResult(
            since=label or changeset.base,
            revision=f"r{workspace.revision}",
            files=len(changed),
            branch=branch,
            underWay=operation,
            conflicts=conflicts,
        ),
        unit="files",
        total=len(changed),
        optional_detail="symbols",
    )


def _conflict(workspace: Workspace, path: str) -> str:
    source = workspace.peek(path)
    lines = conflict_lines(source.text) if source else []
    return f"{path}:{','.join(map(str, lines))}" if lines else f"{path} (no markers; git add concludes it)"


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


def _items(patches: list[FilePatch], workspace: Workspace, graph: ImportGraph) -> Iterator[Item[ChangeEntry]]:
    latest = {entry.path: entry for entry in workspace.journal.entries(0)} if patches else {}
    orphans = graph.would_import(
        {it.path: it.before.text if it.before else "" for it in patches if it.status == "deleted"}
    )
    for patch in patches:
        path, added, removed, status = patch.path, patch.added, patch.removed, patch.status.replace("created", "added")
        is_link, gone = stat.S_ISLNK(patch.mode), status == "deleted"
        before, after = (each.text if each and not is_link else None for each in (patch.before, patch.after))
        origin = "Jade" if path in latest and latest[path].origin in ("edit", "run") else "outside"
        size = f"+{added} -{removed}" if added or removed else "" if status != "modified" else "no line differs"
        size = "binary or link" if is_link or not patch.diff else size
        head = dotted(path, "" if status == "modified" else status, size, "" if origin == "Jade" else "from outside")
        symbols = changed_symbols(path, before, after)
        lines = [
            f" {kind} {first_few(names)}"
            for kind in ("changed", "added", "removed")
            if (names := [name for change, name in symbols if change == kind])
        ]
        dependents = sorted(orphans.get(path, ()) if gone else graph.importers(path), key=precedence)
        if dependents:
            lines.append(f" {'still imported' if gone else 'imported'} by {first_few(dependents, _DEPENDENTS_NAMED)}")
        data = ChangeEntry(
            path=path, status=status, by=origin, linesAdded=added, linesRemoved=removed, dependents=len(dependents)
        )
        yield Item(head, "\n".join(lines), data, head)
