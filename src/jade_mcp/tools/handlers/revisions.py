"""`checkpoint`, `revert` and `events`."""

import time
from typing import Never, TypedDict

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from jade_mcp.editing.undo import Reversal
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.edit_reply import EditReply, edit_reply
from jade_mcp.tools.reply import Item, Reply, counted, prose


class CheckpointArguments(Arguments):
    note: str = Field("", max_length=2000)


class RevertArguments(Arguments):
    checkpoint_id: str = Field(description="cp-2, or any revision such as r7")
    paths: tuple[str, ...] = ()
    force: bool = Field(False, description="Even over outside changes or a moved HEAD")
    commands: bool = Field(False, description="Also undo what tests, builds and declared commands wrote")
    expected_revision: SkipJsonSchema[str | None] = None


class EventsArguments(Arguments):
    after: int | None = Field(None, ge=0, description="An event's number")
    limit: int = Field(50, ge=1)


class CheckpointResult(TypedDict):
    checkpointId: str
    revision: str
    head: str | None


class EventEntry(TypedDict):
    """A revision, a checkpoint or a job."""

    number: int
    time: float
    kind: str
    text: str


@tool(CheckpointArguments, destructive=False)
def checkpoint(args: CheckpointArguments, call: Call) -> Reply[CheckpointResult, Never]:
    """Name the current state, to revert to later."""
    workspace = call.worktree.workspace
    point = workspace.checkpoint(args.note)
    head = f"HEAD {point.head[:8]}" if point.head else workspace.git.problem or "no commits yet"
    data = CheckpointResult(checkpointId=point.id, revision=f"r{point.revision}", head=point.head)
    return Reply(f"{point.id} · r{point.revision} · {head}", data=data)


@tool(RevertArguments)
def revert(args: RevertArguments, call: Call) -> EditReply:
    """Undo edits, and what run wrote, since a checkpoint or revision. Can itself be reverted."""
    point = call.worktree.workspace.journal.point(args.checkpoint_id)
    outcome = call.worktree.editing.undo.revert(
        Reversal(point, args.paths, args.force, args.commands), args.expected_revision
    )
    if not outcome.changes:
        headline = f"no change · still r{outcome.revision} · no edit by Jade since {point.id} is left to undo"
        return Reply(headline, prose(outcome.notes), data={"revision": f"r{outcome.revision}", "written": False})
    terse = call.profile.terse
    return edit_reply(outcome, "statuses", "undone" if terse else f"edits since {point.id} undone on disk", terse)


@tool(EventsArguments, read_only=True, budget=1500)
def events(args: EventsArguments, call: Call) -> Reply[Never, EventEntry]:
    """List revisions, checkpoints and jobs."""
    workspace = call.worktree.workspace
    found = workspace.journal.events(args.after or 0)
    # With no starting point, the latest are the ones wanted.
    ordered = found if args.after is not None else found[::-1]
    items = (
        Item(
            f"{it.number} {time.strftime('%m-%d %H:%M:%S', time.localtime(it.time))} {it.text}",
            data=EventEntry(number=it.number, time=it.time, kind=it.kind, text=it.text),
        )
        for it in ordered
    )
    order = f" after {args.after}" if args.after is not None else ", newest first" if len(found) > 1 else ""
    headline = f"{counted(len(found), 'event')}{order} · r{workspace.revision}"
    return Reply(headline, items, unit="events", total=len(found), limit=args.limit)
