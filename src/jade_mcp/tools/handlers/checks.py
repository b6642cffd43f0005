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
    synonyms: ClassVar[Mapping[str, str]] = {"path": "file", "name": "test"}


@tool(CheckArguments, budget=1000)
def check(args: CheckArguments, call: Call) -> VerdictReply:
    """Build (default), typecheck, test or lint with the project's own commands."""
    plan = call.worktree.checking.planner.check(args.kind, args.target)
    if args.dry_run and plan.steps:
        return dry_run_reply(plan)
    return run_plan(plan, args.seconds, call)


@tool(RunTestsArguments, budget=1000)
def run_tests(args: RunTestsArguments, call: Call) -> VerdictReply:
    """Run tests: all, by file or name, or those that reach uncommitted changes (impact). Shows each failure."""
    scopes = call.worktree.checking.test_scopes
    if args.scope in ("file", "test") and not getattr(args, args.scope):
        raise BadArgument(f"scope={args.scope} needs the argument {args.scope}")
    if args.scope in ("changed", "impact") and args.file and not args.test:
        plan = scopes.of_file(args.file, direct_only=args.scope == "changed")
    elif args.file or args.test:
        if args.scope in ("changed", "impact", "failed"):
            raise BadArgument(f"scope={args.scope} chooses the tests itself", "Send it alone, or leave scope out.")
        plan = scopes.named(args.file, args.test)
    elif args.scope == "failed":
        plan = scopes.failed()
    elif args.scope in ("changed", "impact"):
        plan = scopes.uncommitted(direct_only=args.scope == "changed")
    else:
        plan = call.worktree.checking.planner.check("tests")
    return run_plan(plan, args.seconds, call)
