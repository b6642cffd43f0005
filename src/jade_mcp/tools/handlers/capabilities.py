"""`capabilities`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypedDict

from jade_mcp import __version__
from jade_mcp.errors import JadeError
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.syntax.language import Language, language_named, language_of
from jade_mcp.syntax.parsing import grammar_installed
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted, dotted
from jade_mcp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from jade_mcp.judgments.judge import Consultation


class CapabilitiesResult(TypedDict):
    version: str
    root: str
    revision: str


class LanguageEntry(TypedDict):
    """What works for one language. Any other entry is one fact, under a name such as `git` or `fault`."""

    language: str
    files: int
    grammar: str
    server: str
    formatter: str
    debugger: str


@tool(Arguments, read_only=True, budget=1500)
def capabilities(args: Arguments, call: Call) -> Reply[CapabilitiesResult, LanguageEntry | dict[str, str]]:
    """What works here: languages, servers, formatters, git and the project's commands."""
    workspace, commands = call.worktree.workspace, call.worktree.checking.overview
    present: dict[str, tuple[Language, list[str]]] = {}
    faults = []
    try:
        for path in workspace.files.paths():
            if language := language_of(path):
                present.setdefault(language.name, (language, []))[1].append(path)
        workspace.project()
    except JadeError as error:
        faults.append(error.cause)
    by_size = sorted(present.values(), key=lambda entry: -len(entry[1]))
    items: list[Item[LanguageEntry | dict[str, str]]] = [
        _language(language, paths, call.worktree) for language, paths in by_size
    ]
    items += [Item(f"{name}: {state}", data={name: state}) for name, state in _workspace_states(workspace)]
    if call.judge:
        judge = _judge(call.judge)
        items.append(Item(f"judge: {judge}", data={"judge": judge}))
    items += [Item(f"fault: {fault}", data={"fault": fault}) for fault in faults]
    with suppress(JadeError):
        items += [Item(f"found: {line}", data={"discovered": line}) for line in commands.discovered()]
    items += [Item(f"declared: {line}", data={"declared": line}) for line in commands.declared()]
    data = CapabilitiesResult(version=__version__, root=str(workspace.root), revision=f"r{workspace.revision}")
    return Reply(f"jade-mcp {__version__} · {workspace.root} · r{workspace.revision}", items, data=data)


def _language(language: Language, paths: list[str], worktree: Worktree) -> Item[LanguageEntry]:
    name = language.name
    reader = language_named(language.code_name).grammar
    grammar = "tree-sitter" if reader and grammar_installed(reader) else "text fallback"
    server, formatter = worktree.editing.pool.describe(name), worktree.editing.formatters.describe(paths[0])
    debugger = worktree.executing.launcher.describe(name)
    facts = dotted(grammar, server, formatter and f"formatter {formatter}", debugger and f"debugger {debugger}")
    data = LanguageEntry(
        language=name, files=len(paths), grammar=grammar, server=server, formatter=formatter, debugger=debugger
    )
    return Item(f"{name}: {counted(len(paths), 'file')} · {facts}", data=data)


def _judge(consultation: "Consultation") -> str:
    try:
        to = consultation.destination
    except JadeError as error:
        return f"nothing is sent, since {error.cause}"
    return dotted(to.describe(), f"{consultation.judge.requests:,} of {to.settings.max_requests:,} requests made")


def _workspace_states(workspace: Workspace) -> Iterator[tuple[str, str]]:
    if problem := workspace.git.problem:
        yield "git", f"{problem}; history is off and diffs come from Jade's journal; edits and undo work"
    else:
        head = workspace.git.head()
        yield "git", f"HEAD {head[:8]}" if head else "no commits yet; history is empty and every file counts as new"
    if problem := workspace.journal.database.problem:
        yield "journal", f"{problem}; edits are off until JADE_STATE_DIR names a writable folder"
    problem = workspace.files.watch_problem
    yield "watcher", dotted(workspace.files.watcher_kind, problem and f"{problem}; each call looks at every file")
