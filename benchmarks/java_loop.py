"""Rerunning one edited Java test: run_tests against `mvn -o test -Dtest=...`, with the verdicts compared.

Usage: python -m benchmarks.java_loop [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.session import Session
from tests.checks.jvm import projects
from tests.support.project import make_project

MAVEN = ["mvn", "-B", "-q", "test", "-Dtest=TillTest#addsTax", "-Dsurefire.failIfNoSpecifiedTests=false"]
TARGET = 3


def main(rounds: int, scratch: Path) -> bool:
    os.environ["JADE_STATE_DIR"] = str(scratch / "state")
    root = make_project(scratch / "shop", projects.maven("JUnit5"))
    test, session = root / projects.TILL_TEST, Session(root, Profile(), False)
    original = test.read_text()

    def jade() -> bool:
        text = session.call("run_tests", {"file": projects.TILL_TEST, "test": "addsTax", "timeoutSeconds": 300}).text
        assert text.startswith(("pass · 1 passed", "FAIL · 1 failed")), text
        return text.startswith("pass")

    def maven() -> bool:
        return subprocess.run([*MAVEN, "-o"], cwd=root, capture_output=True).returncode == 0

    subprocess.run(MAVEN, cwd=root, capture_output=True, check=True)
    started = time.perf_counter()
    jade()
    print(f"first run, which asks Maven for the classpath: {time.perf_counter() - started:.2f} s")
    seconds: dict[str, list[float]] = {"jade": [], "maven": []}
    for number in range(rounds):
        should_pass = number % 2 == 1
        test.write_text(original.replace("due(10)", f"due({10 + (not should_pass)} + 0 * {number})"))
        for run in (jade, maven):
            started = time.perf_counter()
            assert run() == should_pass, f"{run.__name__} gave the wrong verdict"
            seconds[run.__name__].append(time.perf_counter() - started)
    session.close()
    ours, theirs = (statistics.median(each) for each in seconds.values())
    print(f"medians of {rounds}, same verdicts: run_tests {ours:.2f} s, mvn -o {theirs:.2f} s")
    print(f"{theirs / ours:.1f} times faster (target: {TARGET})")
    return theirs / ours >= TARGET


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 6, Path(folder).resolve()))
