"""Runs the project's own command, and reads the runner's own report. Nothing here comes from Jade."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

FORMATS = ("junit", "unittest", "go", "libtest")


class Test(NamedTuple):
    name: str
    suite: str
    outcome: str  # passed, failed or skipped
    file: str = ""  # empty where the report does not tell


class OwnRun(NamedTuple):
    status: int | None  # None if it ran out of time
    tests: list[Test]
    seconds: float
    output: str

    def having(self, outcome: str) -> list[Test]:
        return [test for test in self.tests if test.outcome == outcome]


@dataclass
class Oracle:
    root: Path
    files: Sequence[str]
    command: str
    format: str
    reports: str  # a pattern for JUnit files that the command cannot send to $REPORTS

    def run(self, seconds: float) -> OwnRun:
        with tempfile.TemporaryDirectory() as folder:
            # Bytecode goes by a file's size and its time in seconds, so it could hide a fault.
            env = {**os.environ, "REPORTS": folder, "PYTHONDONTWRITEBYTECODE": "1", "CI": "true"}
            started = time.time()
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with subprocess.Popen(self.command, shell=True, cwd=self.root, env=env, process_group=0, **pipes) as child:
                try:
                    output = child.communicate(timeout=seconds)[0].decode(errors="replace")
                except subprocess.TimeoutExpired:
                    os.killpg(child.pid, signal.SIGKILL)
                    return OwnRun(None, [], seconds, "")
            reports = self.root.glob(self.reports) if self.reports else Path(folder).glob("*.xml")
            if self.format == "junit":
                tests = [test for file in reports if file.stat().st_mtime >= started for test in self._junit(file)]
            else:
                readers = {"unittest": self._unittest, "go": self._go, "libtest": self._libtest}
                tests = list(readers[self.format](output))
        return OwnRun(child.returncode, tests, time.time() - started, output)

    def _junit(self, report: Path) -> Iterator[Test]:
        files: dict[str, str] = {}
        for case in ElementTree.parse(report).iter("testcase"):
            tags, suite = {child.tag for child in case}, case.get("classname", "")
            outcome = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
            place = case.get("file") or suite
            if place not in files:
                files[place] = self._file_called(place)
            yield Test(case.get("name", ""), suite, outcome, files[place])

    def _unittest(self, output: str) -> Iterator[Test]:
        log, _, summary = output.partition("=" * 70)
        failed = set(re.findall(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.]+)\)", summary, re.MULTILINE))
        parts = re.split(r"^(\w+) \(([\w.]+)\)(?= \.\.\. |$)", log, flags=re.MULTILINE)
        for name, whole, said in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            is_skipped = re.search(r"^(?!  \w+ \().*\.\.\. (?:skipped |expected failure)", said, re.MULTILINE)
            outcome = "failed" if (name, whole) in failed else "skipped" if is_skipped else "passed"
            yield Test(name, whole, outcome, self._file_called(whole))

    def _go(self, output: str) -> Iterator[Test]:
        events = [json.loads(line) for line in output.split("\n") if line.startswith('{"Time"')]
        words = {"pass": "passed", "fail": "failed", "skip": "skipped"}
        ends = [(each["Package"], each["Test"], words.get(each["Action"])) for each in events if "Test" in each]
        parents = {(package, name[:at]) for package, name, _ in ends for at, each in enumerate(name) if each == "/"}
        for package, name, outcome in ends:
            if outcome == "failed" or (outcome and (package, name) not in parents):
                yield Test(name, package, outcome, self._file_with(f"func {name.partition('/')[0]}(", "_test.go"))

    def _libtest(self, output: str) -> Iterator[Test]:
        words = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
        for name, word in re.findall(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", output, re.M):
            yield Test(name, "", words[word], self._file_with(f"fn {name.rpartition('::')[2]}()", ".rs"))

    def _file_called(self, place: str) -> str:
        """The one file that a path, or the start of a dotted name, stands for."""
        path = place.removeprefix(f"{self.root}/")
        parts = re.split(r"[.$]", place)
        stems = ["/".join(parts[:count]) for count in range(len(parts), 0, -1)]
        for endings in [(f"/{path}",), *((f"/{stem}.py", f"/{stem}.java") for stem in stems)]:
            if found := [file for file in self.files if f"/{file}".endswith(endings)]:
                return found[0] if len(found) == 1 else ""
        return ""

    def _file_with(self, text: str, ending: str) -> str:
        candidates = (file for file in self.files if file.endswith(ending))
        found = [file for file in candidates if text.encode() in (self.root / file).read_bytes()]
        return found[0] if len(found) == 1 else ""
