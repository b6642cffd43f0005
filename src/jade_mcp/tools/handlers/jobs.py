"""job_status and job_output."""

from typing import Never

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from jade_mcp.checks.jobs import Job
from jade_mcp.index.folds import line_range
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import parse_lines
from jade_mcp.tools.focusing import focused_output
from jade_mcp.tools.reply import Item, Reply, counted, dotted
from jade_mcp.tools.validation import WaitArguments, await_verdict
from jade_mcp.tools.verdict_reply import VerdictReply
from jade_mcp.workspace.positions import Lines


class JobOutputArguments(Arguments):
    id: str
    focus: str = Field("", description="Plain words; folds the rest")
    lines: str = ""


class JobStatusArguments(WaitArguments):
    id: str
    cancel: bool = False
    wait: bool = False
    # For a profile that does not list job_output.
    focus: SkipJsonSchema[str] = ""
    lines: SkipJsonSchema[str] = ""


@tool(JobStatusArguments, budget=1000, rooted=False)
def job_status(args: JobStatusArguments, call: Call) -> VerdictReply:
    """A job's verdict so far. Can wait for it, or cancel it."""
    job = call.worktree.jobs.get(args.id)
    if args.cancel and not job.done.is_set():
        job.stop("cancelled")
    waits = args.wait or args.cancel or args.timeout_seconds
    verdict = await_verdict(job, (args.timeout_seconds or None) if waits else 0, call)
    return _log(job, args.focus, args.lines, call) if args.focus or args.lines else verdict


@tool(JobOutputArguments, read_only=True, destructive=False, budget=2000, rooted=False)
def job_output(args: JobOutputArguments, call: Call) -> VerdictReply:
    """A job's raw log."""
    return _log(call.worktree.jobs.get(args.id), args.focus, args.lines, call)


def _log(job: Job, focus: str, lines: str, call: Call) -> VerdictReply:
    status = job.verdict.status if job.verdict else "running"
    text = job.output.text().rstrip("\n")
    log = Lines(text and text + "\n")
    first, last = parse_lines(lines, job.id, log.count)
    size = counted(log.count, "line") if text else "no output"
    part = f"{line_range(first, last)} of " if lines and text else ""
    wanted = range(first, last + 1)
    shown, notes = focused_output(call, log.text, focus, wanted) if focus.strip() else (log.slice(first, last), [])
    items: list[Item[Never]] = [Item("", shown)] if shown else []
    return Reply(
        dotted(status, job.id, job.plan.label, part + size), items, None, notes, {"status": status}, durable=True
    )
