"""run_command and declare_command."""

from pydantic import Field

from jade_mcp.errors import BadArgument, did_you_mean
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.job_arguments import Kind, WaitArguments
from jade_mcp.tools.reply import Item, Reply, counted, listed
from jade_mcp.tools.validation import Validation
from jade_mcp.workspace.commands import COMMANDS_FILE

_SUGGESTED = 20


class RunCommandArguments(WaitArguments):
    name: str = ""


class DeclareCommandArguments(Arguments):
    name: str
    run: str | None = Field(None, description="Run by sh from the root")
    description: str | None = None
    kind: Kind | None = None
    remove: bool = False


@tool(RunCommandArguments, budget=1000)
def run_command(args: RunCommandArguments, call: Call) -> Reply:
    """Run a declared command. With no name, list them."""
    overview = call.worktree.checking.overview
    declared = call.worktree.commands.load()
    if args.name in declared:
        return (
            Validation(call.worktree.checking)
            .answer(call.worktree.checking.planner.command(args.name), args.seconds, call)
            .reply
        )
    headline = f"{counted(len(declared), 'command')} declared" if declared else "no command is declared"
    if args.name:
        headline = f"unavailable · no command {args.name[:60]} is declared{did_you_mean(args.name, declared)}"
    suggestions = sorted(overview.suggestions(), key=lambda run: not run.endswith(f" {args.name}"))
    advice = "Add one with declare_command" + (f", such as: {listed(suggestions, _SUGGESTED)}" if suggestions else ".")
    notes = [advice] if suggestions or args.name or not declared else []
    return Reply(headline, [Item(line) for line in overview.declared()], notes=notes, unit="commands")


@tool(DeclareCommandArguments)
def declare_command(args: DeclareCommandArguments, call: Call) -> Reply:
    """Save a shell command for run_command, in .jade/commands.json."""
    commands, workspace = call.worktree.commands, call.worktree.workspace
    fields = args.model_dump(include={"run", "description", "kind"}, exclude_none=True)
    before, existed = workspace.revision, args.name in commands.load()
    if args.remove:
        if fields.get("run"):
            raise BadArgument("remove and run contradict each other", "Send one of them.")
        commands.remove(args.name)
    else:
        commands.declare(args.name, fields)
    after = workspace.revision
    data = {"name": args.name, "revision": after}
    if after == before:
        return Reply(f"r{after} · {args.name} is already declared so; nothing changed", data=data)
    verb = "removed" if args.remove else "updated" if existed else "declared"
    return Reply(f"r{before} → r{after} · {COMMANDS_FILE} · {verb} {args.name}", data=data)
