"""`apply`: several edits, all or none, and the checks of them."""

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
from jade_mcp.tools.reply import Item, Reply, dotted, prose

if TYPE_CHECKING:
    from jade_mcp.tools.proving import Prover
    from jade_mcp.tools.verdict_reply import VerdictEntry, VerdictReply

ApplyReply: TypeAlias = "Reply[EditResult, PatchEntry | RemarkEntry | VerdictEntry]"
_WORST_LAST = ("pass", "running", "unavailable", "timed out", "FAIL")


class ApplyArguments(EditArguments):
    edits: list[Edit] = Field(min_length=1, max_length=limits.EDITS_PER_APPLY)
    format: bool = True
    check: Literal["build", "typecheck", "tests", "impact", "failed"] | None = Field(
        None, description="Run afterwards. impact: only the tests that reach the change; failed: those that last failed"
    )
    tests: tuple[str, ...] = Field((), description="Run afterwards: path, path::name or a name")
    prove: bool = Field(False, description="Run the edited tests without the rest of the edits, then with them")
    on_fail: Literal["keep", "revert"] = "keep"
    timeout_seconds: float = Field(limits.DEFAULT_WAIT_SECONDS, ge=0)
    dry_run: bool = Field(False, description="Show the diff and errors; write nothing")


@tool(ApplyArguments, budget=3000, open_world=True)
def apply(args: ApplyArguments, call: Call) -> ApplyReply:
    """Make several edits, in order, all or none, then optionally check them. The symbol ops and rename take symbolName;
    replace_range takes startLine and endLine; rename and move update their users.
    """
    if args.on_fail == "revert" and not (args.check or args.tests or args.prove):
        raise BadArgument("onFail revert needs a check to fail", "Add tests, prove or check; nothing was written.")

    def plan(draft: Draft, call: Call) -> None:
        for number, edit in enumerate(args.edits, 1):
            try:
                edit.plan(draft, call)
            except JadeError as error:
                error.cause = f"edit {number} of {len(args.edits)} ({edit.op}) failed, so none was made: {error.cause}"
                raise

    prover = None
    if args.prove and not args.dry_run:
        from jade_mcp.tools.proving import Prover

        prover = Prover(args.tests, args.timeout_seconds or limits.DEFAULT_WAIT_SECONDS, call)
    outcome = args.run(plan, call, args.dry_run, args.format, prover)
    if not (args.check or args.tests or args.prove):
        return edit_reply(outcome, terse=call.profile.terse)
    if args.dry_run:
        unchecked = f"check {args.check} was not run" if args.check else "no test was run"
        return edit_reply(replace(outcome, notes=[*outcome.notes, f"{unchecked}: this is a dry run"]))
    return _checked(args, prover, outcome, call)


def _verdicts(args: ApplyArguments, prover: "Prover | None", outcome: Outcome, call: Call) -> dict[str, "VerdictReply"]:
    """Each check that was asked for, by its name on line 1."""
    from jade_mcp.tools.validation import check_edits

    verdicts = {}
    if prover:
        verdicts["proof"] = prover.conclude()
    elif args.tests:
        verdicts["tests"] = check_edits("tests", outcome.edits, args.timeout_seconds, call, args.tests)
    if args.check:
        # "failed: pass" would read as a contradiction.
        label = "rerun" if args.check == "failed" else "all tests" if args.check in verdicts else args.check
        verdicts[label] = check_edits(args.check, outcome.edits, args.timeout_seconds, call)
    return verdicts


def _checked(args: ApplyArguments, prover: "Prover | None", outcome: Outcome, call: Call) -> ApplyReply:
    late_checks = call.worktree.editing.late_checks
    with late_checks.meanwhile():
        verdicts = _verdicts(args, prover, outcome, call)
    if outcome.assessment and outcome.assessment.ran_out:
        outcome = replace(outcome, assessment=late_checks.improved(outcome.edits, outcome.assessment))
    outcome = prover.vouched_for(outcome) if prover else outcome
    statuses = {label: verdict.data["status"] for label, verdict in verdicts.items() if verdict.data}
    worst = max(statuses.values(), key=_WORST_LAST.index)
    proof = verdicts["proof"].headline if prover and statuses["proof"] != "running" else ""
    if proof and statuses["proof"] == "FAIL" and not proof.startswith("FAIL"):
        statuses["proof"] = "pass"  # Tests that failed already are no reason to take the edits back.
    status = max(statuses.values(), key=_WORST_LAST.index)
    said = dotted(*(proof if proof and label == "proof" else f"{label}: {it}" for label, it in statuses.items()))
    state, undone = f"on disk · {said}", None
    journal, editor = call.worktree.workspace.journal, call.worktree.editing.editor
    others = [entry.path for entry in journal.entries(outcome.revision) if entry.origin != "job"]
    disturbed = [path for verdict in verdicts.values() for path in (verdict.data or {}).get("changedMeanwhile", ())]
    meanwhile = {*outcome.meanwhile, *editor.altered_since(outcome), *others, *disturbed}
    outcome = replace(outcome, meanwhile=sorted(meanwhile))
    if args.on_fail == "revert" and outcome.written and status == "FAIL":
        try:
            undone = call.worktree.editing.undo.take_back(outcome)
            state = f"{said} · reverted as r{undone.revision}, so the edits are not on disk"
        except JadeError as error:
            state += f" · not reverted: {error.cause}"
    elif args.on_fail == "revert" and status != "pass":
        state += " · not reverted: onFail acts only on a failure within this call"
    reply: ApplyReply = edit_reply(outcome, "symbols" if undone or prover else "lines", state, call.profile.terse)
    assert reply.data
    reply.data["check"] = worst
    if proof:
        reply.data["proof"] = proof.partition(" ")[0]
    if undone:
        reply.data.update({"revision": f"r{undone.revision}", "written": False, "reverted": True})
    items = list(reply.items)
    for label, verdict in verdicts.items():
        if not (proof and label == "proof" and outcome.changes):
            items.append(Item(_without_command(verdict) if call.profile.terse else verdict.headline))
        items += [*verdict.items, *prose(verdict.notes)]
    return replace(reply, items=items)


def _without_command(verdict: "VerdictReply") -> str:
    """A pass leaves nothing to run again, and line 1 has given the revision."""
    data = verdict.data
    if not data or data["status"] != "pass":
        return verdict.headline
    return verdict.headline.replace(f" · {data['command']} · r{data['revision']}", "")
