"""Compares Jade's verdicts on a repository with those of its own test command.

The command must leave the runner's own report: JUnit XML in the folder $REPORTS, or on its output the log of
`unittest -v`, `go test -json` or `cargo test`. Faults are written into the repository and taken out again, so give it a
clean copy. Results are kept in a file as they come, and a second start goes on from there.
"""

import argparse
import fnmatch
import json
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks import driver
from benchmarks.verdicts import comparisons, faults
from benchmarks.verdicts.comparisons import Verdict, run_tests, total
from benchmarks.verdicts.oracle import FORMATS, Oracle, OwnRun, Test

SAMPLES = 2  # of files, and of names
FIRST_RUN_SECONDS = 600
PAUSED = 3


class Trial:
    """One repository's comparisons, each made once."""

    def __init__(self, options: argparse.Namespace, jade: driver.Peer) -> None:
        self.options, self.jade, self.root = options, jade, options.repository
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=self.root, capture_output=True, check=True).stdout
        self.files = listed.decode().split("\0")[:-1]
        self.oracle = Oracle(self.root, self.files, options.command, options.format, options.reports)
        self.kept = json.loads(options.results.read_bytes()) if options.results.exists() else {"checks": {}}
        self.checks: dict[str, dict[str, Any]] = self.kept["checks"]

    def steps(self) -> Iterator[None]:
        """Yields wherever it can pause."""
        if "own" not in self.kept:
            own = self.oracle.run(FIRST_RUN_SECONDS)
            if not own.having("passed"):
                sys.exit(f"The command reported no passing test:\n{own.output[-3000:]}")
            self.kept["own"] = own._replace(output="")
        status, tests, seconds, _ = self.kept["own"]
        before = OwnRun(status, [Test(*test) for test in tests], seconds, "")
        if "all" not in self.checks:
            verdict = run_tests(self.jade)
            yield self.keep("all", verdict, comparisons.full_run(verdict, before))
        yield from self.files_and_names(before)
        yield from self.seeded_faults(before)

    def files_and_names(self, before: OwnRun) -> Iterator[None]:
        chance, passed = random.Random(self.options.seed), sorted(before.having("passed"))
        # A report that gives no files leaves the choice to the names of the files.
        files = sorted({test.file for test in passed} - {""}) or fnmatch.filter(self.files, "*.test.*")
        is_exact = self.options.format != "libtest" and any(test.file for test in passed)
        for file in chance.sample(files, min(SAMPLES, len(files))):
            if f"file {file}" not in self.checks:
                verdict = run_tests(self.jade, file=file)
                yield self.keep(f"file {file}", verdict, comparisons.one_file(verdict, before, file, is_exact))
        for test in chance.sample([test for test in passed if "(line " not in test.name], SAMPLES):
            name = re.sub(r"^(\w+)[\[({].*", r"\1", test.name.rpartition(" > ")[2], flags=re.DOTALL)
            if f"name {name}" not in self.checks:
                verdict = run_tests(self.jade, test=name)
                yield self.keep(f"name {name}", verdict, comparisons.one_name(verdict, before, name))

    def seeded_faults(self, before: OwnRun) -> Iterator[None]:
        sources = [path for path in self.files if re.search(self.options.sources, path)]
        for count, fault in enumerate(faults.draw(self.root, sources, self.options.seed)):
            if f"impact {fault}" in self.checks:
                continue
            if len(self.caught()) >= self.options.faults or count >= 3 * self.options.faults:
                return
            with self.seeded(fault):
                self.judge_fault(fault, before)
            yield

    def judge_fault(self, fault: faults.Fault, before: OwnRun) -> None:
        own = self.oracle.run(3 * before.seconds + 20)
        breaks = comparisons.breaks(before, own)
        if not breaks:
            return self.keep(f"impact {fault}", {"status": "no end" if own.status is None else "not noticed"}, [])
        verdict = run_tests(self.jade, scope="impact")
        if verdict.get("failed") and not any(name.startswith("failed") for name in self.checks):
            again = run_tests(self.jade, scope="failed")
            self.keep(f"failed {fault}", again, comparisons.failed_again(again, verdict))
        return self.keep(f"impact {fault}", verdict, comparisons.impact(verdict, before, own), breaks)

    @contextmanager
    def seeded(self, fault: faults.Fault) -> Iterator[None]:
        file = self.root / fault.path
        source = file.read_bytes()
        try:
            file.write_bytes(fault.applied_to(source))
            yield
        finally:
            file.write_bytes(source)

    def keep(self, name: str, verdict: Verdict, wrong: list[str], breaks: bool = False) -> None:
        self.checks[name] = {"status": verdict["status"], "ran": total(verdict), "wrong": wrong, "breaks": breaks}
        self.options.results.write_text(json.dumps(self.kept))
        print(f"{'WRONG' if wrong else 'ok'} · {name} · {verdict['status']} · {total(verdict)} ran", *wrong, sep=" · ")
        if wrong:
            print(f"  {json.dumps(verdict, ensure_ascii=False)[:1200]}")

    def caught(self) -> list[dict[str, Any]]:
        return [check for check in self.checks.values() if check["breaks"]]

    def row(self) -> str:
        """The project's tests; how many comparisons agree, for each scope; the share of the tests that impact ran."""
        count, cells = len(self.kept["own"][1]), []
        for scope in ("all", "file", "name", "failed"):
            cells.append([check for name, check in self.checks.items() if name.split()[0] == scope])
        agreeing = [f"{sum(not check['wrong'] for check in each)}/{len(each)}" for each in (*cells, self.caught())]
        share = sum(check["ran"] for check in self.caught()) / max(1, count * len(self.caught()))
        return f"| {self.root.name} | {count:,} | {' | '.join(agreeing)} | {share:.0%} |"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("repository", type=lambda path: Path(path).resolve())
    parser.add_argument("command", help="the project's own test command, with the options for its report")
    parser.add_argument("--format", choices=FORMATS, default="junit")
    parser.add_argument("--reports", default="", help="a glob for JUnit files that are written inside the repository")
    parser.add_argument("--sources", required=True, help="a regular expression for the paths that may get a fault")
    parser.add_argument("--results", type=Path, required=True, help="the file that keeps the results")
    parser.add_argument("--faults", type=int, default=5, help="how many faults the command must have noticed")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, help=f"pause after about this long, with exit status {PAUSED}")
    options = parser.parse_args()
    if subprocess.run(["git", "diff", "--quiet", "HEAD"], cwd=options.repository, check=False).returncode:
        parser.error("the repository has uncommitted changes, perhaps a fault from a run that was killed")
    # So that a fault is taken out again when the benchmark is told to stop.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(PAUSED))
    started = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as state,
        closing(driver.jade(options.repository, Path(state), env={"JADE_JSON": "1"})) as jade,
    ):
        trial = Trial(options, jade)
        for _ in trial.steps():
            if options.seconds and time.monotonic() - started > options.seconds:
                return PAUSED
    print("| Project | Tests | All | File | Name | Failed | Impact | Share |", trial.row(), sep="\n")
    return int(any(check["wrong"] for check in trial.checks.values()))


if __name__ == "__main__":
    sys.exit(main())
