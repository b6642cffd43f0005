"""run_command and declare_command."""

from typing import Never, TypedDict

from pydantic import Field

from jade_mcp.errors import BadArgument, did_you_mean, first_few
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Reply, counted, prose
from jade_mcp.tools.validation import Kind, WaitArguments, run_plan
from jade_mcp.tools.verdict_reply import VerdictReply
from jade_mcp.workspace.commands import COMMANDS_FILE

_SUGGESTED = 20


class RunCommandArguments(WaitArguments):
    name: str = ""
    args: tuple[str, ...] = Field((), description="Appended, each quoted")


class DeclareCommandArguments(Arguments):
    name: str
    run: str | None = Field(None, description="Run by sh from the root")
    description: str | None = None
    kind: Kind | None = None
    remove: bool = False


class DeclareCommandResult(TypedDict):
    name: str
    revision: int


@tool(RunCommandArguments, budget=1000, open_world=True)
def run_command(args: RunCommandArguments, call: Call) -> VerdictReply:
    """Run a declared command. With no name, list them."""
    declared, checking = call.worktree.commands.load(), call.worktree.checking
    if args.name in declared:
        if any("\0" in argument for argument in args.args):
            raise BadArgument("args cannot hold a NUL character")
        return run_plan(checking.planner.command(args.name, args.args), args.seconds, call)
    headline = f"{counted(len(declared), 'command')} declared" if declared else "no command is declared"
    if args.name:
        headline = f"unavailable · no command {args.name[:60]} is declared{did_you_mean(args.name, declared)}"
    suggestions = sorted(checking.overview.suggestions(), key=lambda run: not run.endswith(f" {args.name}"))
    advice = "Add one with declare_command" + (
        f", such as: {first_few(suggestions, _SUGGESTED)}" if suggestions else "."
    )
    notes = [advice] if suggestions or args.name or not declared else []
    return Reply(headline, prose(checking.overview.declared()), notes=notes, unit="commands")


@tool(DeclareCommandArguments)
def declare_command(args: DeclareCommandArguments, call: Call) -> Reply[DeclareCommandResult, Never]:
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
    data = DeclareCommandResult(name=args.name, revision=after)
    if after == before:
        return Reply(f"r{after} · {args.name} is already declared so; nothing changed", data=data)
    verb = "removed" if args.remove else "updated" if existed else "declared"
    return Reply(f"r{before} → r{after} · {COMMANDS_FILE} · {verb} {args.name}", data=data)
