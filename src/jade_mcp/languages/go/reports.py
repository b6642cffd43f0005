"""What `go test` prints, with and without `-json`."""

import functools
import json
import re
import textwrap
from collections.abc import Iterable, Sequence

from jade_mcp.checks.model import Failure, Results
from jade_mcp.checks.places import Locator
from jade_mcp.checks.reports.problems import DRIVE, find_problems
from jade_mcp.platform.paths import joined

_LOGGED = re.compile(r"^\s+([\w.-]+\.go):(\d+): ?", re.MULTILINE)
_FRAME = re.compile(rf"^\s+(?:Error Trace:\s+)?({DRIVE}/[^\n]+?\.go):(\d+)", re.MULTILINE)
_CHATTER = re.compile(r"^\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:FAIL|PASS|SKIP)).*\n", re.MULTILINE)
_PANIC = re.compile(r"^(?:panic|fatal error): .*", re.MULTILINE)
SUITE_METHOD = re.compile(r"^func \(\w* *\*?(\w+)\) (Test\w*)\(\)", re.MULTILINE)
_DECLARATION = re.compile(r"^func (?:\([^)]*\) )?((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_ALL_EXCLUDED = re.compile(r"^package (\S+): build constraints exclude all Go files", re.MULTILINE)
_Key = tuple[str, str]  # a package and a test
_KEPT_CHARACTERS = 16_000
_LINE_BYTES = 1 << 20
_PATTERN_CHARACTERS = 60_000
_TRACE = "\ngoroutine "


class GoEvents:
    """Counts events as they stream by, so that the counts hold even when the log is cut."""

    def __init__(self, depth: int = 0, done: Sequence[str] = (), parents: Iterable[_Key] = ()) -> None:
        """`depth` is that of the subtests asked for: their parent passes even if none of them exists."""
        self.done = done  # the tests that ran before a crash, and that this run skips
        self.continuations: dict[str, GoEvents] = {}  # for each package that crashed with tests perhaps still to run
        self._depth = depth
        self._partial = b""
        self._running: dict[_Key, str] = {}
        self._paused: set[_Key] = set()
        self._failed: dict[_Key, str] = {}
        self._ended: list[tuple[str, _Key]] = []
        self._parents = set(parents)
        self._crashed = False
        self._build_output = ""
        self._failed_packages: set[str] = set()
        self._heard = False

    def feed(self, data: bytes) -> bytes:
        *lines, self._partial = (self._partial + data).split(b"\n")
        if not data or len(self._partial) > _LINE_BYTES:
            lines, self._partial = [*lines, self._partial], b""
        return b"".join(map(self._take, filter(None, lines)))

    def _take(self, line: bytes) -> bytes:
        try:
            event = json.loads(line)
            action, key = event["Action"], (event.get("Package", ""), event.get("Test", ""))
        except (ValueError, KeyError, TypeError):
            return self._note_build(line.decode("utf-8", "replace") + "\n")
        if action == "build-output":
            return self._note_build(event.get("Output", ""))
        self._heard = True
        output: str = event.get("Output", "")
        if action == "run" and "/" in key[1]:
            self._parents.update((key[0], parent) for parent in _parents_of(key[1]))
        elif action == "output" and len(kept := self._running.get(key, "")) < _KEPT_CHARACTERS:
            self._running[key] = kept + output
        elif action in ("pause", "cont"):
            (self._paused.add if action == "pause" else self._paused.discard)(key)
        elif action in ("pass", "skip", "fail"):
            self._end(action, key)
        return output.encode("utf-8", "replace")

    def _note_build(self, output: str) -> bytes:
        if len(self._build_output) < _KEPT_CHARACTERS:
            self._build_output += output
        return output.encode("utf-8", "replace")

    def _end(self, action: str, key: _Key) -> None:
        output = self._running.pop(key, "")
        if key[1]:
            self._ended.append((action, key))
        if key[1] and action == "fail":
            self._failed[key] = output
        elif not key[1]:
            # A panic, a timeout or an exit ends the package while its tests are still running.
            unfinished = {test: self._running.pop(test) for test in list(self._running) if test[0] == key[0]}
            if action == "fail":
                self._failed_packages.add(key[0])
                self._after_failure(key[0], output, unfinished)

    def _after_failure(self, package: str, output: str, unfinished: dict[_Key, str]) -> None:
        panicked = [
            key for key, text in self._failed.items() if key[0] == package and _PANIC.search(text) and _TRACE in text
        ]
        if not panicked:
            self._failed.update({key: text for key, text in unfinished.items() if key not in self._paused})
            if "panic: " in output:
                self._failed[package, ""] = output
        if not (panicked or unfinished or "panic: " in output):
            return
        failed = [test for owner, test in self._failed if owner == package and test]
        ended = [*(test for _, (owner, test) in self._ended if owner == package), *failed]
        # A test that was cut short in one of its subtests runs again, for the sake of the others.
        cut_short = {key[1].partition("/")[0] for key in unfinished if key not in self._failed or key in self._parents}
        cut_short |= {
            key[1].partition("/")[0]
            for key in panicked
            if re.search(r"\.func\d|suite\.Run", self._failed[key])
            and any(test.startswith(key[1].partition("/")[0] + "/") for test in failed)
        }
        again = [test for test in ended if test.partition("/")[0] in cut_short and (package, test) not in self._parents]
        done = list(
            dict.fromkeys([*self.done, *again, *(test for test in ended if "/" not in test and test not in cut_short)])
        )
        timed_out = any("test timed out" in text for text in [output, *unfinished.values()])
        if timed_out or not set(failed) & set(done) - set(self.done) or len("".join(done)) > _PATTERN_CHARACTERS:
            self._crashed = True
        else:
            self.continuations[package] = GoEvents(self._depth, done, self._parents)

    def results(self, locator: Locator, module: str) -> Results | None:
        problems = find_problems(self._build_output.replace("\nvet: ", "\n"), locator, ())
        excluded = set(_ALL_EXCLUDED.findall(self._build_output))
        results = Results(
            failures=problems, crashed=self._crashed, excused=bool(excluded) and self._failed_packages <= excluded
        )

        @functools.cache
        def within(package: str) -> tuple[Locator, dict[str, str]]:
            inner = locator.within(joined(locator.folder, "." + package.removeprefix(module)))
            return inner, _declaring_files(inner)

        for action, (package, test) in self._ended:
            if action != "fail" and (package, test) not in self._parents and test.count("/") >= self._depth:
                (results.passes if action == "pass" else results.skips)(_file_of(test, within(package)[1]), test)
        for (package, test), output in self._with_panics_in_subtests().items():
            failure = _failure(test, output, *within(package))
            if failure.message or (package, test) not in self._parents:
                results.fail(failure)
        return results if self._heard or excluded else None

    def _with_panics_in_subtests(self) -> dict[_Key, str]:
        """Go prints a subtest's panic under the test at the top."""
        failed = dict(self._failed)
        for key, output in self._failed.items():
            inner = [
                other
                for other in failed
                if other[0] == key[0] and other[1].startswith(key[1] + "/") and other not in self._parents
            ]
            if inner and (panic := _PANIC.search(output)) and ".func" in output:
                failed[inner[-1]] += output[panic.start() :]
                failed[key] = output[: panic.start()]
        return failed


def _declaring_files(locator: Locator) -> dict[str, str]:
    paths = locator.tree.directly_in(locator.folder, "_test.go")
    # Of two files that declare one test for different builds, the one with no tag is the likelier.
    paths = sorted(paths, key=lambda path: "//go:build" not in locator.tree.text(path))
    return {name: path for path in paths for name in _DECLARATION.findall(locator.tree.text(path))}


def _file_of(test: str, files: dict[str, str]) -> str:
    """A suite's method may lie in another file than the test that runs the suite."""
    top, *subtests = test.split("/")
    return files.get(subtests[0] if subtests else "") or files.get(top, "")


def _parents_of(test: str) -> set[str]:
    """A subtest's own name may hold a slash."""
    return {test.rpartition("/")[0], test.partition("/")[0]} if "/" in test else set()


def _failure(test: str, output: str, locator: Locator, files: dict[str, str]) -> Failure:
    output = _CHATTER.sub("", output)
    logged = _LOGGED.findall(output)
    places = locator.places([*_FRAME.findall(output), *logged[:1]])
    message = output.partition("\ngoroutine ")[0]
    if panic := _PANIC.search(message):
        message = re.sub(r" \[recovered.*", "", panic[0])
    elif logged:
        message = re.sub(r"(?m)^\s*(?:Error Trace|Test):.*\n", "", _LOGGED.sub("", message))
    declaration = f"func {test.partition('/')[0]}("
    file = _file_of(test, files) or next((path for path, _ in places if declaration in locator.tree.text(path)), "")
    return Failure(textwrap.dedent(message).strip(), places, test, file)


def read_go_log(output: str, locator: Locator) -> Results | None:
    packages = re.findall(r"^(ok  |FAIL|\?   )\t\S+(.*)$", output, re.MULTILINE)
    if not packages:
        return None
    ended = re.findall(r"--- (PASS|SKIP): (\S+)", output)
    parents = {parent for _, test in ended for parent in _parents_of(test)}
    verdicts = [verdict for verdict, test in ended if test not in parents]
    results = Results(verdicts.count("PASS"), 0, verdicts.count("SKIP"), crashed=bool(_PANIC.search(output)))
    if "=== RUN " not in output:
        results.uncounted = any(verdict == "ok  " and "[no tests to run]" not in rest for verdict, rest in packages)
    for match in re.finditer(
        r"^( *)--- FAIL: (\S+) .*\n((?:\1    (?!---).*\n)*)(panic: (?s:.*?)\nFAIL)?", output, re.M
    ):
        # With -v a test's own lines come before its verdict.
        verbose = output[: match.start()].rpartition(f"=== RUN   {match[2]}\n")
        body = match[3] + (match[4] or "") or (verbose[2].partition("=== RUN")[0] if verbose[1] else "")
        if body or f"--- FAIL: {match[2]}/" not in output:
            results.fail(_failure(match[2], body, locator, _declaring_files(locator)))
    return results
