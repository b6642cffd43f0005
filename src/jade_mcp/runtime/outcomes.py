"""How a debugged run ended, judged as any other run is."""

from dataclasses import dataclass, field

from jade_mcp.checks.discovery import read_tree
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Plan, Run
from jade_mcp.checks.places import Locator
from jade_mcp.checks.verdict import conclude, judge_step, tail_of
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.adapter import Debuggee
from jade_mcp.runtime.debuggers.interface import Ended

_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class RunEnding:
    """The verdict on a debugged run."""

    status: str
    summary: str
    command: str
    details: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " · ".join(filter(None, [self.status, self.summary, self.command]))


def judge_ending(
    environments: Environments, debuggee: Debuggee, ended: Ended | None, started: float, deadline: Deadline
) -> RunEnding:
    target = debuggee.target
    if not target:
        return RunEnding("ended", "the program exited or closed its debug port", "")
    debuggee.stop()
    output = debuggee.debugger.log.text()
    tail = [f"output:\n{text}"] if (text := tail_of(output)) else []
    if not ended:
        return RunEnding("timed out", f"killed after {deadline.seconds:g} s", target.shown, [*tail, *target.notes])
    if ended.status is None:
        return RunEnding("FAIL", "the debugger ended without an exit status", target.shown, tail)
    if not target.tests:
        words = f"exit {ended.status}" if ended.status >= 0 else f"killed by signal {-ended.status}"
        return RunEnding("FAIL" if ended.status else "pass", words, target.shown, [*tail, *target.notes])
    plan = Plan("tests", (target.tests,))
    run = Run(ended.status, output, started, Locator(read_tree(environments.workspace), target.tests.folder))
    judged = judge_step(plan, target.tests, run, environments.toolchains)
    status, summary = conclude(plan, [judged])
    details = [
        ": ".join(filter(None, [*map(str, failure.places[:1]), failure.test, failure.message.strip()[:400]]))
        for failure in judged.failures[:_FAILURES_SHOWN]
    ]
    if not details and status != "pass":
        details = tail
    return RunEnding(status, summary, target.shown, [*details, *target.notes])
