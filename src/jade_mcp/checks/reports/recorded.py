"""The JSON lines that Jade's own reporters write."""

import json
import re
from pathlib import Path

from jade_mcp.checks.model import Failure, Results, Run
from jade_mcp.checks.reports.frames import javascript_places, without_full_diff

# Python opens a syntax error with its place and its line, which the reply shows anyway.
_QUOTED_SOURCE = re.compile(r'\A\s*File ".*", line \d+\n(?s:.*?)^ *(?=\w+Error: )', re.MULTILINE)


def read_recorded(report: Path, run: Run) -> Results | None:
    if not report.exists():
        return None
    results, outcome = Results(), None
    with report.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # The runner died in mid-line.
            outcome = entry["outcome"]
            results.passed += outcome == "passed"
            results.skipped += outcome == "skipped"
            if outcome == "failed":
                places = run.locator.places(map(tuple, entry.get("frames", ())))
                places += javascript_places(entry.get("stack", ""), run.locator)
                file = run.locator.path(entry.get("file") or "")
                message = without_full_diff(_QUOTED_SOURCE.sub("", entry["message"]))
                results.fail(Failure(message, places, entry["name"], file))
    if outcome is None:
        return None
    if outcome != "finished" and run.status == 0:
        results.failures.append(Failure("the test process exited before the run was over"))
    return results
