"""What `go test` prints, with and without `-json`."""

import json
import re
import textwrap

from jade_mcp.checks.model import Failure, Results
from jade_mcp.checks.places import Locator
from jade_mcp.checks.reports.problems import find_problems
from jade_mcp.platform.paths import joined

_LOGGED = re.compile(r"^\s+([\w.-]+\.go):(\d+): ?", re.MULTILINE)
_FRAME = re.compile(r"^\s+(?:Error Trace:\s+)?(/[^\n]+?\.go):(\d+)", re.MULTILINE)
_CHATTER = re.compile(r"^\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:FAIL|PASS|SKIP)).*\n", re.MULTILINE)
_PANIC = re.compile(r"^(?:panic|fatal error): .*", re.MULTILINE)
_KEPT_CHARACTERS = 16_000
_LINE_BYTES = 1 << 20


class GoEvents:
    """Counts events as they stream by, so that the counts hold even when the log is cut."""

    def __init__(self, depth: int = 0) -> None:
        """`depth` is that of the subtests asked for: their parent passes even if none of them exists."""
        self._depth = depth
        self._partial = b""
        self._running: dict[tuple[str, str], str] = {}
        self._failed: dict[tuple[str, str], str] = {}
        self._parents: set[tuple[str, str]] = set()
        self._counts = Results()
        self._build_output = ""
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
        elif action in ("pass", "skip", "fail"):
            self._end(action, key)
        return output.encode("utf-8", "replace")

    def _note_build(self, output: str) -> bytes:
        if len(self._build_output) < _KEPT_CHARACTERS:
            self._build_output += output
        return output.encode("utf-8", "replace")

    def _end(self, action: str, key: tuple[str, str]) -> None:
        output = self._running.pop(key, "")
        if not key[1]:
            # A timeout or an exit ends the package while its tests are still running.
            unfinished = {test: self._running.pop(test) for test in list(self._running) if test[0] == key[0]}
            if action == "fail":
                self._failed.update(unfinished)
                self._counts.crashed |= bool(unfinished)
                if "panic: " in output:
                    self._failed[key] = output
        elif action == "fail":
            self._failed[key] = output
        elif key not in self._parents and key[1].count("/") >= self._depth:
            self._counts.passed += action == "pass"
            self._counts.skipped += action == "skip"

    def results(self, locator: Locator, module: str) -> Results | None:
        problems = find_problems(self._build_output.replace("\nvet: ", "\n"), locator, ())
        results = Results(self._counts.passed, 0, self._counts.skipped, problems)
        results.crashed = self._counts.crashed or any(map(_PANIC.search, self._failed.values()))
        for (package, test), output in self._failed.items():
            failure = _failure(test, output, locator.within(joined(locator.folder, "." + package.removeprefix(module))))
            if failure.message or (package, test) not in self._parents:
                results.fail(failure)
        return results if self._heard else None


def _parents_of(test: str) -> set[str]:
    """A subtest's own name may hold a slash."""
    return {test.rpartition("/")[0], test.partition("/")[0]} if "/" in test else set()


def _failure(test: str, output: str, locator: Locator) -> Failure:
    output = _CHATTER.sub("", output)
    logged = _LOGGED.findall(output)
    places = locator.places([*_FRAME.findall(output), *logged[:1]])
    message = output.partition("\ngoroutine ")[0]
    if panic := _PANIC.search(message):
        message = re.sub(r" \[recovered.*", "", panic[0])
    elif logged:
        message = re.sub(r"(?m)^\s*(?:Error Trace|Test):.*\n", "", _LOGGED.sub("", message))
    declaration = f"func {test.partition('/')[0]}("
    candidates = [place.path for place in places] + locator.tree.directly_in(locator.folder, "_test.go")
    file = next((path for path in candidates if declaration in locator.tree.text(path)), "")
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
            results.fail(_failure(match[2], body, locator))
    return results
