"""check and run_tests."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from jade_mcp.errors import BadArgument
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.validation import Kind, WaitArguments, run_plan
from jade_mcp.tools.verdict_reply import VerdictReply, dry_run_reply


class CheckArguments(WaitArguments):
    kind: Kind = "build"
    target: str = Field("", description="A folder")
    dry_run: bool = False


class RunTestsArguments(WaitArguments):
    scope: Literal["all", "file", "test", "changed", "impact", "failed"] | None = None
    file: str = ""
    test: str = Field("", description="Name, or part of one")
    tests: list[str] = Field([], description="Several: path, path::name or name")
    args: list[str] = Field([], description="More options for the runner")
    synonyms: ClassVar[Mapping[str, str]] = {"path": "file", "name": "test"}


@tool(CheckArguments, budget=1000, open_world=True)
def check(args: CheckArguments, call: Call) -> VerdictReply:
    """Build (default), typecheck, test or lint with the project's own commands."""
    plan = call.worktree.checking.planner.check(args.kind, args.target)
    if args.dry_run and plan.steps:
        return dry_run_reply(plan)
    return run_plan(plan, args.seconds, call)


@tool(RunTestsArguments, budget=1000, open_world=True)
def run_tests(args: RunTestsArguments, call: Call) -> VerdictReply:
    """Run tests: all, by file or name, or those that reach uncommitted changes (impact). Shows each failure."""
    scopes, options = call.worktree.checking.test_scopes, args.args
    if any("\0" in word for word in options):
        raise BadArgument("args holds a NUL character")
    if not all(map(str.strip, args.tests)):
        raise BadArgument("tests holds an empty selector", "Send a path, a path::name or a name.")
    if args.scope in ("file", "test") and not (getattr(args, args.scope) or args.tests):
        raise BadArgument(f"scope={args.scope} needs the argument {args.scope}")
    if args.scope in ("changed", "impact") and args.file and not (args.test or args.tests):
        plan = scopes.of_file(args.file, args.scope == "changed", options)
    elif args.file or args.test or args.tests:
        if args.scope in ("changed", "impact", "failed"):
            raise BadArgument(f"scope={args.scope} chooses the tests itself", "Send it alone, or leave scope out.")
        also = ["::".join(filter(None, [args.file, args.test]))] if args.file or args.test else []
        plan = (
            scopes.selected([*also, *args.tests], options)
            if args.tests
            else scopes.named(args.file, args.test, options)
        )
    elif args.scope == "failed":
        plan = scopes.failed(options)
    elif args.scope in ("changed", "impact"):
        plan = scopes.uncommitted(args.scope == "changed", options)
    else:
        plan = scopes.everything(options)
    return run_plan(plan, args.seconds, call)
