"""probe: values at a line, from one run under a debugger."""

from typing import TypedDict

from pydantic import Field

from jade_mcp import limits
from jade_mcp.errors import BadArgument
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime import points
from jade_mcp.runtime.probing import run_probe
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted
from jade_mcp.tools.stops import StopEntry, stop_item


class ProbeArguments(Arguments):
    at: list[str] = Field(min_length=1, description="path:line, path::function, or exception")
    eval: list[str] = Field(default=[])
    condition: str = ""
    hits: int = Field(default=3, ge=1, le=limits.PROBE_HITS, description="Per place")
    file: str = Field(default="", description="Test file")
    test: str = ""
    program: str = Field(default="", description="Or a source file or executable")
    args: list[str] = Field(default=[])
    timeout_seconds: float = Field(default=limits.DEFAULT_WAIT_SECONDS, gt=0)


class ProbeResult(TypedDict):
    hits: int
    status: str
    command: str


@tool(ProbeArguments, budget=2000, open_world=True)
def probe(args: ProbeArguments, call: Call) -> Reply[ProbeResult, StopEntry]:
    """Run a test or program once under a debugger and show the locals, stack and expressions at given lines.
    Use instead of adding prints.
    """
    launcher = call.worktree.executing.launcher
    deadline = Deadline(min(args.timeout_seconds, limits.MAX_WAIT_SECONDS), call.cancelled)
    wanted = [points.resolve(launcher, at, args.condition) for at in args.at]
    if all(point.problem for point in wanted):
        problems = "; ".join(f"{point.name} cannot hold a breakpoint: {point.problem}" for point in wanted)
        raise BadArgument(problems, "Choose a line with a statement.")
    target = launcher.target(args.file, args.test, args.program, args.args, deadline)
    call.progress(f"running {target.shown}")
    probed = run_probe(launcher, target, wanted, args.eval, args.hits, deadline)
    outcome = probed.outcome
    items: list[Item[StopEntry]] = [Item(remark) for remark in probed.remarks]
    items += [stop_item(hit, previous) for hit, previous in zip(probed.hits, [None, *probed.hits], strict=False)]
    return Reply(
        f"{counted(len(probed.hits), 'hit')} · {outcome}",
        items + [Item("", detail) for detail in outcome.details],
        data={"hits": len(probed.hits), "status": outcome.status, "command": outcome.command},
        optional_detail="long values",
        durable=True,
    )
