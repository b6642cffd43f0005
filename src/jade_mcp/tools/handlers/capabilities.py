"""`capabilities`."""

from collections.abc import Iterator
from contextlib import suppress

from jade_mcp import __version__
from jade_mcp.editing.formatting import Formatters
from jade_mcp.errors import JadeError
from jade_mcp.runtime.availability import InstalledDebuggers
from jade_mcp.semantics.pool import Pool
from jade_mcp.syntax.language import Language, language_of
from jade_mcp.syntax.parsing import grammar_installed
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted
from jade_mcp.workspace.workspace import Workspace


@tool(Arguments, read_only=True, budget=1500)
def capabilities(args: Arguments, call: Call) -> Reply:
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
    items = [
        *(
            _language(
                language,
                paths,
                call.worktree.editing.pool,
                call.worktree.editing.formatters,
                call.worktree.executing.debuggers,
            )
            for language, paths in by_size
        ),
        *(Item(f"{name}: {state}", data={name: state}) for name, state in _workspace_states(workspace)),
        *(Item(f"fault: {fault}", data={"fault": fault}) for fault in faults),
    ]
    with suppress(JadeError):
        items += [Item(f"found: {line}", data={"discovered": line}) for line in commands.discovered()]
    items += [Item(f"declared: {line}", data={"declared": line}) for line in commands.declared()]
    data = {"version": __version__, "root": str(workspace.root), "revision": f"r{workspace.revision}"}
    return Reply(f"jade-mcp {__version__} · {workspace.root} · r{workspace.revision}", items, data=data)


def _language(
    language: Language, paths: list[str], pool: Pool, formatters: Formatters, debuggers: InstalledDebuggers
) -> Item:
    parsed = language.grammar and grammar_installed(language.grammar)
    facts = {
        "grammar": "tree-sitter" if parsed else "text fallback",
        "server": pool.describe(language.name),
        "formatter": formatters.describe(paths[0]),
        "debugger": debuggers.describe(language.name),
    }
    shown = " · ".join(
        f"{name} {fact}" if name in ("formatter", "debugger") else fact for name, fact in facts.items() if fact
    )
    data = {"language": language.name, "files": len(paths), **facts}
    return Item(f"{language.name}: {counted(len(paths), 'file')} · {shown}", data=data)


def _workspace_states(workspace: Workspace) -> Iterator[tuple[str, str]]:
    if problem := workspace.git.problem:
        yield "git", f"{problem}; history is off and diffs come from Jade's journal; edits and undo work"
    else:
        head = workspace.git.head()
        yield "git", f"HEAD {head[:8]}" if head else "no commits yet; history is empty and every file counts as new"
    if problem := workspace.journal.database.problem:
        yield "journal", f"{problem}; edits are off until JADE_STATE_DIR names a writable folder"
    if problem := workspace.files.watch_problem:
        yield "watcher", f"{problem}; each search sweeps the tree instead"
