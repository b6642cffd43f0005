"""One run under a debugger, recording each hit and leaving nothing behind."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime import snapshots
from jade_mcp.runtime.debuggers.wire import Disconnected, Unanswered
from jade_mcp.runtime.inspection import Halt, Inspection
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.runtime.outcomes import RunEnding, judge_ending
from jade_mcp.runtime.points import WantedStop
from jade_mcp.runtime.snapshots import Snapshot
from jade_mcp.runtime.target import Target


@dataclass(frozen=True)
class Probed:
    """What one probe saw. `remarks` tell of the places that gave fewer hits than they might."""

    hits: list[Snapshot]
    remarks: list[str]
    outcome: RunEnding


def run_probe(
    launcher: DebugLauncher,
    target: Target,
    points: list[WantedStop],
    expressions: Sequence[str],
    most: int,
    deadline: Deadline,
) -> Probed:
    started = time.time()
    debuggee = launcher.launch(target, deadline)
    try:
        inspection, hits, remarks = Inspection(launcher.workspace, debuggee, counting=True), list[Snapshot](), []
        inspection.add(points)
        inspection.debugger.begin()
        inspection.debugger.deadline = deadline
        try:
            while isinstance(event := inspection.wait(deadline), Halt):
                with contextlib.suppress(Disconnected):
                    if event.point:
                        hits.append(snapshots.take(inspection, event, expressions))
                        _retire(inspection, most)
                    inspection.resume(event.stop.thread)
        except Unanswered as silence:
            event, remarks = None, [silence.cause]
        remarks += filter(None, (_remark(inspection, point, event is None) for point in inspection.points))
        return Probed(hits, remarks, judge_ending(launcher.environments, debuggee, event, started, deadline))
    finally:
        debuggee.end()


def _retire(inspection: Inspection, most: int) -> None:
    spent = [point for point in inspection.points if point.hits >= most and not point.retired]
    for point in spent:
        point.retired = True
    inspection.send(spent)


def _remark(inspection: Inspection, point: WantedStop, timed_out: bool) -> str:
    note = inspection.placement_note(point)
    if note.startswith("cannot"):
        return f"{point.name} {note}"
    if point.retired:
        fate = "reached the hit limit; later hits were not counted"
    elif point.hits:
        fate = "was reached by several threads at once, so some hits may be missing" if point.crowded else ""
    elif point.reached:
        fate = "was reached, but the condition never held"
    elif timed_out:
        fate = "was not reached before the timeout"
    elif not point.path:
        fate = "never came: the debugger saw none leave the project's code"
    elif inspection.debugger.follows_children:
        fate = "was never reached"
    elif inspection.debugger.missed_threads:
        fate = "was never reached on the main thread; workers and child processes are not followed"
    else:
        fate = "was never reached in this process; child processes are not followed"
    note = note.replace("is not", "was not")
    if fate and note:
        return f"{point.name} {fate} ({note})"
    return f"{point.name} {fate or note}" if fate or note else ""
