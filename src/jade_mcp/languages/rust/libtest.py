"""What `cargo test` prints. Its machine-readable form needs a nightly compiler."""

import posixpath
import re

from jade_mcp.checks.model import Failure, Results, TestIdentity
from jade_mcp.checks.places import Locator, Place
from jade_mcp.checks.reports.declarations import test_functions
from jade_mcp.workspace.positions import line_number

# Ends the name of a doc test, whose own name holds a line number that any edit moves.
DOC_TEST = " (doc test)"
_START = re.compile(r"^(?: +Running (?:unittests )?(\S+).*\n\n)?running \d+ tests?$", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.MULTILINE)
_SECTION = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- .+ stdout ----$|^failures:$)", re.MULTILINE)
_PANIC = re.compile(r"^thread '.*' (?:\(\d+\) )?panicked at (.+?):(\d+):\d+:\n", re.MULTILINE)
_FRAME = re.compile(r"^\s+at (.+?):(\d+):\d+$", re.MULTILINE)
_DOC_TEST = re.compile(r"(.+\.\w+) - (\S*?) ?\(line (\d+)\)")
_ENDED = re.compile(r"^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", re.MULTILINE)
_NAMED = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)", re.MULTILINE)
_NEXTEST_SUMMARY = re.compile(r"^ +Summary \[ *[\d.]+s\] ", re.MULTILINE)
_NEXTEST_LINE = re.compile(
    r"^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|TIMEOUT|ABORT|SIG\w+) \[ *[\d.]+s\] (?:\([^)]*\) )?(\S+) (\S+)$", re.MULTILINE
)
_DYING = re.compile(r"^thread '(\S+)' .*(?:overflowed|panicked)|^test (\S+) \.\.\. (?!ok|FAILED|ignored)", re.M)
_LAST_WORDS = re.compile(r"^fatal runtime error: .*|^memory allocation .*|(?<=\()(?:signal|exit status): [^)]*", re.M)


def declaration_of(test: str) -> re.Pattern[str]:
    """A test that a macro declares has its name as the macro's first argument."""
    return re.compile(rf"(?:\bfn |!\(\s*){re.escape(test.rpartition('::')[2])}\b")


def read_libtest(output: str, locator: Locator) -> Results | None:
    if _NEXTEST_SUMMARY.search(output):
        return _read_nextest(output, locator)
    summaries = _SUMMARY.findall(output)
    parts = _START.split(output)[1:]
    if not summaries and not (parts and "Running " in output):
        return None
    passed, failed, ignored = (sum(int(summary[column]) for summary in summaries) for column in range(3))
    results = Results(passed, failed, ignored)
    # A test that starts its own binary again prints a run inside the run, so one missing summary proves nothing.
    some_died = len(parts) // 2 > len(summaries) and "bytes of output left out]" not in output
    declared = _Declarations(locator)
    for root, log in zip(parts[::2], parts[1::2], strict=True):
        for name, verdict in _NAMED.findall(log):
            if verdict != "FAILED":
                tests = results.passed_tests if verdict == "ok" else results.skipped_tests
                tests.append(declared.identity(name, root or ""))
        if some_died and not _SUMMARY.search(log):
            results.add(_crash(log, root or "", locator))
    roots = {name: root for root, log in zip(parts[::2], parts[1::2], strict=True) for name, _ in _SECTION.findall(log)}
    failures = [_failure(name, body, roots.get(name) or "", locator) for name, body in _SECTION.findall(output)]
    results.failures[:0] = failures
    return results


def _read_nextest(output: str, locator: Locator) -> Results:
    """nextest gives each test a line, and below a failed one the indented log of its process."""
    results, declared = Results(), _Declarations(locator)
    parts = _NEXTEST_LINE.split(_NEXTEST_SUMMARY.split(output)[0])[1:]
    # Only the last try of a test counts.
    tries = {
        (binary, name): (verdict, log)
        for verdict, binary, name, log in zip(*(parts[at::4] for at in range(4)), strict=True)
    }
    for (binary, name), (verdict, log) in tries.items():
        root = f"tests/{binary.partition('::')[2]}.rs" if "::" in binary else "src/lib.rs"
        if verdict in ("PASS", "LEAK"):
            results.passes(*declared.identity(name, root))
        else:
            body = re.sub(r"(?m)^    ", "", log.rpartition("stderr ───")[2])
            results.fail(_failure(name, body if body.strip() else verdict, root, locator))
    return results


class _Declarations:
    """Finds the file that declares a test, from its name and the root file of its binary."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._files: dict[str, list[str]] = {}
        for path in locator.tree.under(locator.folder, ".rs"):
            for name in set(test_functions(locator.tree.text(path))):
                self._files.setdefault(name, []).append(path)

    def identity(self, name: str, root: str) -> TestIdentity:
        if doc_test := _DOC_TEST.match(name):
            return self._locator.path(doc_test[1]), (doc_test[2] or posixpath.basename(doc_test[1])) + DOC_TEST
        # A test with cases is a module of them.
        found = next(filter(None, map(self._files.get, reversed(name.split("::")[-2:]))), [])
        return _likeliest(found, name, root), name


def _likeliest(found: list[str], name: str, root: str) -> str:
    modules = name.split("::")[:-1]
    in_module = [path for path in found if posixpath.basename(path[:-3].removesuffix("/mod")) in modules]
    in_root = [path for path in found if f"/{path}".endswith(f"/{root}")]
    return next((paths[0] for paths in (in_module, in_root, found) if len(paths) == 1), "")


def _crash(log: str, root: str, locator: Locator) -> Results:
    """A binary that died before its summary, and before the messages of its failed tests."""
    ended = _ENDED.findall(log)
    verdicts = [verdict for _, verdict in ended]
    results = Results(verdicts.count("ok"), 0, verdicts.count("ignored"), crashed=True)
    why = "; ".join(_LAST_WORDS.findall(log)) or "it exited"
    dying = _DYING.search(log)
    name = (dying[1] or dying[2]) if dying else ""
    message = f"the test process{f' of {root}' if root else ''} died: {why}"
    results.fail(_failure(name, message, root, locator) if name else Failure(message))
    for name, verdict in ended:
        if verdict == "FAILED":
            results.fail(_failure(name, "failed, and its message was lost in the crash", root, locator))
    return results


def _failure(name: str, body: str, root: str, locator: Locator) -> Failure:
    panic = _PANIC.search(body)
    message = re.split(r"^(?:stack backtrace:|note: run with)", body[panic.end() if panic else 0 :], flags=re.M)[0]
    message = re.sub(r"(?m)^[~=-]{20,}\n", "", message)
    if doc_test := _DOC_TEST.match(name):
        places = locator.places([(doc_test[1], doc_test[3])])
        item = doc_test[2] or posixpath.basename(doc_test[1])
        return Failure(message, places, item + DOC_TEST, places[0].path if places else "")
    frames = [*([(panic[1], panic[2])] if panic else []), *_FRAME.findall(body)]
    places = locator.places(frames)
    declaration = declaration_of(name)
    file = next((place.path for place in reversed(places) if declaration.search(locator.tree.text(place.path))), "")
    if not (file := file or _declaring_file(name, declaration, root, locator)):
        return Failure(message, places, name)
    text = locator.tree.text(file)
    declared = [Place(file, line_number(text, found.end())) for found in declaration.finditer(text)]
    # The harness calls a test through a closure, whose frame is the line that declares the test.
    inner = tuple(place for place in places if place not in declared)
    if any(place.path == file for place in inner):
        return Failure(message, inner, name, file)
    return Failure(message, tuple(dict.fromkeys([*places, *declared[-1:]])), name, file)


def _declaring_file(name: str, declaration: re.Pattern[str], root: str, locator: Locator) -> str:
    """For a test that has no frame: it returned an error, or did not panic when it should have."""
    found = [path for path in locator.tree.under(locator.folder, ".rs") if declaration.search(locator.tree.text(path))]
    return _likeliest(found, name, root)
