"""The `telemetry` tool."""

from typing import TypedDict

from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.reply import Item, Reply, counted
from jade_mcp.tools.telemetry import Telemetry, Usage, is_enabled


class TelemetryArguments(Arguments):
    reset: bool = False


class TelemetryResult(TypedDict):
    calls: int
    refused: int
    enabled: bool
    reset: bool


class UsageEntry(TypedDict):
    """One tool's counts."""

    tool: str
    calls: int
    refusals: dict[str, int]
    bytes: int
    milliseconds: int
    retries: int
    switches: int


@tool(TelemetryArguments, budget=2000, rooted=False)
def telemetry(args: TelemetryArguments, call: Call) -> Reply[TelemetryResult, UsageEntry]:
    """Local usage counts per tool: calls, refusals, bytes, time, retries, switches. reset clears them."""
    counts = Telemetry(call.worktree.workspace.state, call.profile)
    usages = counts.usage()
    calls = sum(usage.calls for usage in usages.values())
    refused = sum(usage.refusals.total() for usage in usages.values())
    data = TelemetryResult(calls=calls, refused=refused, enabled=is_enabled(), reset=args.reset)
    off = "" if is_enabled() else " · recording is off (JADE_TELEMETRY=0)"
    if args.reset:
        counts.reset()
        return Reply(f"reset · {counted(calls, 'call')} forgotten{off}", data=data)
    headline = f"{counted(calls, 'call')} · {refused:,} refused" if calls else "no calls recorded"
    return Reply(headline + off, [_item(name, usage) for name, usage in usages.items()], data=data, unit="tools")


def _item(name: str, usage: Usage) -> Item[UsageEntry]:
    parts = [f"{name}: {counted(usage.calls, 'call')}", counted(usage.size, "byte"), f"{usage.milliseconds:,.0f} ms"]
    if usage.refusals:
        parts.append("refused: " + ", ".join(f"{count} {kind}" for kind, count in usage.refusals.most_common()))
    if usage.retries:
        parts.append(counted(usage.retries, "retry", "retries"))
    if usage.switches:
        parts.append(f"{counted(usage.switches, 'switch', 'switches')} to another tool")
    data: UsageEntry = {
        "tool": name,
        "calls": usage.calls,
        "refusals": dict(usage.refusals),
        "bytes": usage.size,
        "milliseconds": round(usage.milliseconds),
        "retries": usage.retries,
        "switches": usage.switches,
    }
    return Item(" · ".join(parts), data=data)
