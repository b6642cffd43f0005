"""The JSON lines that Jade's own reporters write."""

import functools
import json
from collections.abc import Callable
from pathlib import Path

from jade_mcp.checks.model import Failure, Results, Run
from jade_mcp.checks.places import Locator, Place

StackReader = Callable[[str, Locator], tuple[Place, ...]]


def read_recorded(
    report: Path, run: Run, tidy: Callable[[str], str] = str, read_stack: StackReader | None = None
) -> Results | None:
    if not report.exists():
        return None
    results, outcome, located = Results(), None, functools.cache(run.locator.path)
    finished = False
    with report.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # The runner died in mid-line.
            outcome = entry["outcome"]
            finished |= outcome == "finished"
            file = located(entry.get("file") or "")
            if outcome == "passed":
                results.passes(file, entry.get("name", ""))
            elif outcome == "skipped":
                results.skips(file, entry.get("name", ""))
            elif outcome == "note":
                results.notes.append(entry["message"])
            elif outcome == "failed":
                places = run.locator.places(map(tuple, entry.get("frames", ())))
                places += read_stack(entry.get("stack", ""), run.locator) if read_stack else ()
                results.fail(Failure(tidy(entry["message"]), places, entry["name"], file, case=entry.get("case", "")))
    if outcome is None:
        return None
    if not finished and run.status == 0:
        results.failures.append(Failure("the test process exited before the run was over"))
    return results
