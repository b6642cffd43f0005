"""`apply`: several edits as one revision, with one validation."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeAlias

from pydantic import Field

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Outcome
from jade_mcp.errors import BadArgument, JadeError
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.edit_arguments import EditArguments
from jade_mcp.tools.edit_reply import EditResult, RemarkEntry, edit_reply
from jade_mcp.tools.op_registry import Edit
from jade_mcp.tools.patches import PatchEntry
from jade_mcp.tools.reply import Item, Reply, prose

if TYPE_CHECKING:
    from jade_mcp.tools.verdict_reply import VerdictEntry

ApplyReply: TypeAlias = "Reply[EditResult, PatchEntry | RemarkEntry | VerdictEntry]"


class ApplyArguments(EditArguments):
    edits: list[Edit] = Field(min_length=1, max_length=limits.EDITS_PER_APPLY)
    format: bool = True
    check: Literal["build", "typecheck", "tests", "impact", "failed"] | None = Field(
        None, description="Run afterwards. impact: only the tests that reach the change; failed: those that last failed"
    )
    on_fail: Literal["keep", "revert"] = "keep"
    timeout_seconds: float = Field(limits.DEFAULT_WAIT_SECONDS, ge=0)
    dry_run: bool = Field(False, description="Show the diff and errors; write nothing")


@tool(ApplyArguments, budget=3000)
def apply(args: ApplyArguments, call: Call) -> ApplyReply:
    """Make several edits, in order, all or none, then optionally check them. The symbol ops and rename take symbolName;
    replace_range takes startLine and endLine; rename and move update their users.
    """
    if args.on_fail == "revert" and not args.check:
        raise BadArgument("onFail revert needs a check to fail", "Add check, such as impact; nothing was written.")

    def plan(draft: Draft, call: Call) -> None:
        for number, edit in enumerate(args.edits, 1):
            try:
                edit.plan(draft, call)
            except JadeError as error:
                error.cause = f"edit {number} of {len(args.edits)} ({edit.op}) failed, so none was made: {error.cause}"
                raise

    outcome = args.run(plan, call, args.dry_run, args.format)
    if not args.check:
        return edit_reply(outcome, terse=call.profile.terse)
    if args.dry_run:
        unchecked = f"check {args.check} was not run: this is a dry run"
        return edit_reply(replace(outcome, notes=[*outcome.notes, unchecked]))
    return _checked(args, args.check, outcome, call)


def _checked(args: ApplyArguments, check: str, outcome: Outcome, call: Call) -> ApplyReply:
    from jade_mcp.tools.validation import check_edits

    verdict = check_edits(check, outcome.edits, args.timeout_seconds, call)
    assert verdict.data
    # "failed: pass" would read as a contradiction.
    label, status = "rerun" if check == "failed" else check, verdict.data["status"]
    state, undone = f"on disk · {label}: {status}", None
    if args.on_fail == "revert" and outcome.written and status == "FAIL":
        try:
            undone = call.worktree.editing.undo.take_back(outcome)
            state = f"{label}: FAIL · reverted as r{undone.revision}, so the edits are not on disk"
        except JadeError as error:
            state += f" · not reverted: {error.cause}"
    elif args.on_fail == "revert" and status != "pass":
        state += " · not reverted: onFail acts only on a failure within this call"
    reply: ApplyReply = edit_reply(outcome, "symbols" if undone else "lines", state, call.profile.terse)
    assert reply.data
    reply.data["check"] = status
    if undone:
        reply.data.update({"revision": f"r{undone.revision}", "written": False, "reverted": True})
    return replace(reply, items=[*reply.items, Item(verdict.headline), *verdict.items, *prose(verdict.notes)])
