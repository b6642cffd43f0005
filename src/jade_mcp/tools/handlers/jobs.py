"""job_status and job_output."""

from typing import Never

from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted
from jade_mcp.tools.validation import WaitArguments, await_verdict
from jade_mcp.tools.verdict_reply import VerdictReply


class JobStatusArguments(WaitArguments):
    id: str
    cancel: bool = False
    wait: bool = False


class JobOutputArguments(Arguments):
    id: str


@tool(JobStatusArguments, budget=1000, rooted=False)
def job_status(args: JobStatusArguments, call: Call) -> VerdictReply:
    """A job's verdict so far. Can wait for it, or cancel it."""
    job = call.worktree.jobs.get(args.id)
    if args.cancel and not job.done.is_set():
        job.stop("cancelled")
    waits = args.wait or args.cancel or args.timeout_seconds
    return await_verdict(job, (args.timeout_seconds or None) if waits else 0, call)


@tool(JobOutputArguments, read_only=True, destructive=False, budget=2000, rooted=False)
def job_output(args: JobOutputArguments, call: Call) -> VerdictReply:
    """A job's raw log."""
    job = call.worktree.jobs.get(args.id)
    status = job.verdict.status if job.verdict else "running"
    text = job.output.text().rstrip("\n")
    size = counted(text.count("\n") + 1, "line") if text else "no output"
    items: list[Item[Never]] = [Item("", text + "\n")] if text else []
    return Reply(f"{status} · {job.id} · {job.plan.label} · {size}", items, data={"status": status}, durable=True)
