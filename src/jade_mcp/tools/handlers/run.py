"""`run`: one shell command, with undo."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar, TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.checks.jobs import Job
from jade_mcp.checks.verdict import Verdict
from jade_mcp.editing.editor import Outcome
from jade_mcp.errors import JadeError, first_few
from jade_mcp.platform.shell import shell_name
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.edit_reply import edit_reply
from jade_mcp.tools.focusing import focused_output
from jade_mcp.tools.patches import PatchEntry
from jade_mcp.tools.rendering import clip, size
from jade_mcp.tools.reply import Item, Reply, counted, dotted, prose
from jade_mcp.tools.validation import await_verdict
from jade_mcp.tools.verdict_reply import unavailable_reply, verdict_reply
from jade_mcp.workspace.recording import Written

_HEAD_BYTES = 1500
_TAIL_BYTES = 2500
_TAIL_BYTES_AFTER_PROBLEMS = 400
_LINE_BYTES = 400
_PROBLEMS_SHOWN = 8
_FILES_CHECKED = 200


class RunArguments(Arguments):
    command: str
    cwd: str = Field("", description="A folder")
    stdin: str = ""
    focus: str = Field("", description="Plain words; folds the rest of the output")
    timeout_seconds: float | None = Field(None, ge=0)
    synonyms: ClassVar[Mapping[str, str]] = {"cmd": "command"}


class RunResult(TypedDict, total=False):
    status: str
    id: str
    command: str
    exit: int
    revision: str
    previousRevision: str
    files: list[PatchEntry]
    newErrors: int
    notCovered: list[str]


@tool(RunArguments, budget=2500, open_world=True)
def run(args: RunArguments, call: Call) -> Reply:
    """Run one shell command in the project's environment. What it writes is checked, and revert undoes it."""
    job = call.worktree.checking.one_off.start(args.command, args.cwd, args.stdin)
    job.wording = partial(_reply, focus=args.focus, call=call)
    # Repeating the call would run the command twice.
    reply = await_verdict(job, args.timeout_seconds or None, call, "It goes on running; do not repeat it.")
    if call.abandoned:
        job.stop("cancelled")
    return reply


def _reply(job: Job, verdict: Verdict, focus: str, call: Call) -> Reply:
    if verdict.status == "unavailable":
        return unavailable_reply(verdict.gaps)
    written = job.written
    data = RunResult(status=verdict.status, id=job.id, command=job.plan.label)
    if verdict.outcomes and verdict.outcomes[0].exit_status is not None:
        data["exit"] = verdict.outcomes[0].exit_status
    change, items = _changes(written, data, call) if written.last else ("", [])
    items += prose(_limits_of_undo(written))
    if protected := list(filter(call.worktree.workspace.protection.freezes, written.versions)):
        items += prose([f"changed, though protected, so revert leaves it: {first_few(protected, 8)}"])
    if written.uncovered:
        data["notCovered"] = written.uncovered[:100]
    output, is_whole = _output(job, verdict, focus, call)
    if items and output and not output[0].head:
        output[0] = replace(output[0], head="output:")
    reader = "job_output" if call.lists("job_output") else "job_status"
    notes = [] if is_whole else [f"{reader} id={job.id} reads the rest, by lines or focus."]
    doubt = "another agent's command ran meanwhile, and may have done some of this" if written.shared else ""
    headline = dotted(verdict.status, verdict.summary, shell_name(), change, doubt)
    return Reply(headline, [*items, *output], None, notes, data, durable=True)


def _changes(written: Written, data: RunResult, call: Call) -> tuple[str, list[Item]]:
    """What line 1 says of the files, and the lines on them and on the errors that they add."""
    data["previousRevision"], data["revision"] = f"r{written.first - 1}", f"r{written.last}"
    revisions = f"r{written.first - 1} → r{written.last}"
    if not written.versions:
        return dotted(revisions, f"made {first_few(written.folders, 3)}" if written.folders else ""), []
    names: Item = Item(first_few(list(written.versions)))
    if len(written.versions) > _FILES_CHECKED:
        files = counted(len(written.versions), "file")
        return dotted(revisions, files), [names, Item("not checked: too many files")]
    try:
        changes = call.worktree.checking.recorder.changes(written)
    except JadeError as error:
        return revisions, [names, Item(f"not checked: {error.cause}")]
    if not changes:
        return revisions, []
    edits, assessment = call.worktree.editing.editor.review(changes)
    outcome = Outcome(written.last, True, changes, edits, (), assessment, revisions=written.last - written.first + 1)
    outcome = call.worktree.editing.editor.noting_others(outcome, written.last)
    errors = counted(len(assessment.added), "new error") if assessment and assessment.added else ""
    edited = edit_reply(outcome, "statuses", errors, call.profile.terse)
    assert edited.data
    data["files"] = edited.data["files"]
    if assessment:
        data["newErrors"] = len(assessment.added)
    # With no text left to check, there is nothing to say of a check.
    items = [item for item in edited.items if isinstance(item, Item) and (assessment or "not checked" not in item.head)]
    return edited.headline, list(items)


def _limits_of_undo(written: Written) -> Iterator[str]:
    if written.problem:
        yield f"not covered by undo, whatever it wrote: {written.problem}"
    if written.uncovered:
        each, total = limits.FILE_BYTES // limits.MB, limits.COMMAND_BYTES // limits.MB
        count = f"{total} MB or {limits.COMMAND_FILES:,} files"
        why = f"once ignored, unreadable, edited by another, over {each} MB, or past {count} in all"
        yield f"not covered by undo: {first_few(written.uncovered, 8)} ({why})"
    if written.litter:
        yield f"not covered by undo: {first_few([f'{folder}/' for folder in written.litter], 3)} (packages or caches)"
    if written.head_moved:
        yield "git's HEAD moved too, which revert does not undo: go back with git"


def _output(job: Job, verdict: Verdict, focus: str, call: Call) -> tuple[list[Item], bool]:
    """The output as it is shown, and whether that is all of it."""
    text = job.output.text().rstrip("\n")
    if not text:
        return [], True
    if focus.strip():
        focused, remarks = focused_output(call, text + "\n", focus)
        return [Item("", focused.rstrip("\n")), *prose(remarks)], focused.rstrip("\n") == text
    if size(text) <= limits.WHOLE_OUTPUT_BYTES:
        return [Item("", text)], True
    lines = [clip(line, _LINE_BYTES) for line in text.split("\n")]
    if verdict.failures:
        problems = [item for item in verdict_reply(job, verdict).items if isinstance(item, Item)]
        more = prose([f"and {len(problems) - _PROBLEMS_SHOWN:,} more"] if len(problems) > _PROBLEMS_SHOWN else [])
        ending = lines[len(lines) - _fitting(lines[::-1], _TAIL_BYTES_AFTER_PROBLEMS) :]
        last = Item(f"end of {counted(len(lines), 'line')}:", "\n".join(ending))
        return [*problems[:_PROBLEMS_SHOWN], *more, last], False
    head = _fitting(lines, _HEAD_BYTES)
    tail = len(lines) - _fitting(lines[head:][::-1], _TAIL_BYTES)
    gap = [f"⋯ {head + 1}-{tail}"] if tail > head else []
    return [Item("", "\n".join([*lines[:head], *gap, *lines[tail:]]))], False


def _fitting(lines: list[str], room: int) -> int:
    """How many of the first lines fit."""
    for count, line in enumerate(lines):
        room -= size(line) + 1
        if room < 0:
            return count
    return len(lines)
