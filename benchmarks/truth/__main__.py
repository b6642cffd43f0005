"""Renames symbols and moves files in a repository, and asks its own compiler or tests whether each reply was true.

The repository must be committed, with its dependencies installed. Each draw changes it in place and is undone with
`git reset --hard` and `git clean`, so use a copy. The same command again goes on where the log ends.
"""

import argparse
import math
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.truth import claims
from benchmarks.truth.draws import KINDS
from benchmarks.truth.trial import Trial, read_log

_COLUMNS = {
    "Draws": lambda entry: True,
    "Clean and true": lambda entry: entry["class"] == claims.CLEAN,
    "Warned, broke": lambda entry: entry["class"] == claims.WARNED and entry["broke"],
    "Unmatched": lambda entry: entry["class"] == claims.UNMATCHED,
    "Warned, passed": lambda entry: entry["class"] == claims.WARNED and not entry["broke"],
    "Refused": lambda entry: entry["class"] == claims.REFUSED,
    "Falsely clean": lambda entry: entry["class"] == claims.FALSELY_CLEAN,
    "False alarms": lambda entry: not entry["broke"] and claims.reports_errors(entry["reply"]),
}


def report(entries: list[dict[str, Any]]) -> int:
    """Prints the draws that need reading and then the table, and gives the number of falsely clean ones."""
    false = [entry for entry in entries if entry["class"] == claims.FALSELY_CLEAN]
    for entry in [*(entry for entry in entries if entry["class"] == claims.UNMATCHED), *false]:
        print("\n{class}: {project}, seed {seed}, draw {number}: {arguments}".format_map(entry))
        print(entry["reply"], "--- the judge:", entry.get("complaint", ""), sep="\n")
    rows = defaultdict(list)
    for entry in entries:
        rows[f"{entry['project']} | {entry['kind']}"].append(entry)
    print(f"\n| Project | Kind | {' | '.join(_COLUMNS)} |\n|---|---|{'---:|' * len(_COLUMNS)}")
    for name, row in [*sorted(rows.items()), ("All | ", entries)]:
        print(f"| {name} | {' | '.join(str(sum(map(counts, row))) for counts in _COLUMNS.values())} |")
    return len(false)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.truth", description=__doc__)
    parser.add_argument("log", type=Path, help="gets one line of JSON for each draw; alone, it is only reported on")
    parser.add_argument("repository", type=Path, nargs="?")
    parser.add_argument("--judge", help="a shell command that succeeds as long as the project works")
    parser.add_argument("--among", nargs="+", metavar="GLOB", help="the files to draw from; * also matches /")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=["rename", "move"], help="taken in turn")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no draw after this long")
    args = parser.parse_args()
    if args.repository:
        if not (args.judge and args.among):
            parser.error("a repository needs --judge and --among")
        trial = Trial(args.repository.resolve(), args.judge, args.among, args.kinds, args.seed, args.log)
        trial.run(args.draws, args.seconds)
    return 1 if report(read_log(args.log)) else 0


if __name__ == "__main__":
    sys.exit(main())
