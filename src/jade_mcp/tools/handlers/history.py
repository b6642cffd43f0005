"""history: the commits that touched a symbol."""

from typing import TypedDict

from pydantic import Field

from jade_mcp.errors import Unavailable
from jade_mcp.index.committed import CommittedSymbol, commits_touching, committed_version
from jade_mcp.index.symbols import symbol_id
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.exploring import symbol_of
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted


class HistoryArguments(SymbolArguments):
    limit: int = Field(10, ge=1)
    include_patch: bool = False


class HistoryResult(TypedDict):
    id: str
    uncommitted: bool


class CommitEntry(TypedDict):
    """A commit. Its item's body is the patch."""

    commit: str
    date: str
    author: str
    subject: str


@tool(HistoryArguments, read_only=True, budget=2000)
def history(args: HistoryArguments, call: Call) -> Reply[HistoryResult, CommitEntry]:
    """The commits that touched a symbol, newest first."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    source, outline, declaration = symbol_of(args, call)
    git, _ = workspace.git.holding(source.path)
    if problem := git.problem:
        raise Unavailable(f"there is no history: {problem}")
    identifier = symbol_id(source.path, outline, declaration)
    committed = committed_version(workspace.git, index, source, declaration)
    if committed is None:
        return Reply(f"{identifier} has no commits: it is not in HEAD under this path and name")
    commits = commits_touching(workspace.git, committed, args.include_patch)
    items = []
    for commit in commits:
        head = f"{commit.commit} {commit.date} {commit.author}: {commit.subject}"
        data = CommitEntry(commit=commit.commit, date=commit.date, author=commit.author, subject=commit.subject)
        items.append(Item(head, commit.patch, data, head if commit.patch else ""))
    shallow = git.run("rev-parse", "--is-shallow-repository").strip() == b"true"
    uncommitted = committed.text != CommittedSymbol(source, declaration).text
    return Reply(
        f"{identifier} · {counted(len(commits), 'commit')}" + (", and uncommitted changes" if uncommitted else ""),
        items,
        Provenance("structural", "git log -L", completeness(not shallow)),
        ["This is a shallow clone: older commits are missing."] if shallow else [],
        {"id": identifier, "uncommitted": uncommitted},
        unit="commits",
        limit=args.limit,
    )
