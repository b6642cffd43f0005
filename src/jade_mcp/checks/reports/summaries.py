"""Test results in a plain log, for a command that Jade cannot ask for a report: a make target, a script."""

import re
from collections.abc import Callable, Iterator

from jade_mcp.checks.model import Failure, Results
from jade_mcp.checks.places import Locator, file_of_test
from jade_mcp.checks.reports.frames import (
    before_frames,
    javascript_places,
    jvm_class_file,
    jvm_places,
    python_places,
    without_full_diff,
)
from jade_mcp.languages.go.reports import read_go_log
from jade_mcp.languages.node.ava_report import read_ava_log
from jade_mcp.languages.ruby.reports import read_minitest_log, read_rspec_log
from jade_mcp.languages.rust.libtest import read_libtest

LogReader = Callable[[str, Locator], Results | None]
_LONG_LINE = re.compile(r"^(.{1000}).+", re.MULTILINE)


def read_summaries(output: str, locator: Locator) -> Results | None:
    """None if no runner's summary is in the log."""
    output = _LONG_LINE.sub(r"\1", output)
    found = [results for reader in _READERS if (results := reader(output, locator)) is not None]
    total = Results()
    for results in found:
        total.add(results)
    return total if found else None


def _find(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text, re.MULTILINE)


def _count(summaries: list[str], words: str) -> int:
    return sum(int(number) for summary in summaries for number in _find(rf"(\d+) (?:tests? )?(?:{words})\b", summary))


def _tally(summaries: list[str], passed: str, failed: str, skipped: str) -> Results | None:
    if not summaries:
        return None
    return Results(_count(summaries, passed), _count(summaries, failed), _count(summaries, skipped))


def _sections(heading: str, text: str) -> Iterator[tuple[str, str]]:
    """Each title that `heading` captures, with the text up to the next."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return zip(parts[1::2], parts[2::2], strict=True)


def _pytest(output: str, locator: Locator) -> Results | None:
    summaries = _find(r"^(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in \d[\d.]*s\b", output)
    results = _tally(summaries, "passed|xpassed", "failed|errors?", "skipped|xfailed")
    for title, body in _sections(r"^_+ (\S.*?) _+$", output) if results else ():
        body = re.split(r"^(?:-+ Captured|=+ )", body, maxsplit=1, flags=re.MULTILINE)[0]
        blocks = _find(r"(?:^E(?: .*)?\n)+", body)
        if results and blocks:
            places = locator.places(reversed(re.findall(r"^([^\s:][^:\n]*):(\d+):", body, re.MULTILINE)))
            name = "" if title.startswith("ERROR collecting") else re.sub(r"^ERROR at \w+ of ", "", title)
            message = without_full_diff(re.sub(r"(?m)^E ?", "", blocks[-1]))
            results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results


def _unittest(output: str, locator: Locator) -> Results | None:
    summaries = re.findall(r"^Ran (\d+) tests? in .*\n\n(.*)", output, re.MULTILINE)
    results = Results()
    for ran, verdict in summaries:
        failed = sum(map(int, _find(r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)", verdict)))
        skipped = sum(map(int, _find(r"(?:skipped|expected failures)=(\d+)", verdict)))
        results.add(Results(max(0, int(ran) - failed - skipped), failed, skipped))
    for name, body in _sections(r"^={70}\n(?:FAIL|ERROR): (\S+).*\n(?:.*\n)?-{70}\n", output):
        body = body.partition("-" * 70)[0]
        places = python_places(body, locator)
        message = re.split(r'^  File ".*\n(?:    .*\n)*', body, flags=re.MULTILINE)[-1]
        results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results if summaries else None


def _javascript_failures(results: Results | None, heading: str, output: str, locator: Locator) -> Results | None:
    for title, body in _sections(heading, output) if results and results.failed else ():
        places = javascript_places(body, locator)
        message = re.split(r"^\s*(?:>? *\d+ ?\||❯ )", before_frames(body), maxsplit=1, flags=re.MULTILINE)[0]
        if results and places:
            name = " ".join(re.sub(r" [›>] ", " ", title).split())
            results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results


def _jest(output: str, locator: Locator) -> Results | None:
    results = _tally(_find(r"^Tests: +(.*\d+ total)$|^No tests found, exiting", output), "passed", "failed", "skipped")
    return _javascript_failures(results, r"^  ● (.+)$", output.partition("Summary of all failing")[0], locator)


def _vitest(output: str, locator: Locator) -> Results | None:
    summaries = _find(r"^ +Tests  (.*\(\d+\)|no tests)$|^No test files found, exiting", output)
    results = _tally(summaries, "passed", "failed", "skipped|todo")
    return _javascript_failures(results, r"^ FAIL  .+? > (.+)$", output, locator)


def _mocha(output: str, locator: Locator) -> Results | None:
    summaries = _find(r"^  \d+ passing \(.*\)\n(?:  \d+ \w+\n)*", output)
    results = _tally(summaries, "passing", "failing", "pending")
    details = output.partition(" failing\n")[2]
    return _javascript_failures(results, r"^  \d+\) ((?:.+\n){0,9}?.+):$", details, locator)


def _tap(output: str, locator: Locator) -> Results | None:
    counts = re.findall(r"^[#ℹ] (pass|fail|skip|skipped|todo) +(\d+)$", output, re.MULTILINE)
    results = _tally([f"{number} {word}" for word, number in counts], "pass", "fail", "skip|skipped|todo")
    for name, body in _sections(r"^\s*(?:not ok \d+ -|✖) (.+?)(?: \([\d.]+ms\))?$", output) if results else ():
        body = re.split(r"^\s*\.\.\.$", body, maxsplit=1, flags=re.MULTILINE)[0]
        places = javascript_places(body, locator)
        if results and places and "subtestsFailed" not in body:
            error = re.search(r"^( +)(?:error|message): (?:[|>]-?\n)?(.*(?:\n\1 .*)*)", body, re.MULTILINE)
            message = error[2] if error else before_frames(body)
            results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results


def _maven(output: str, locator: Locator) -> Results | None:
    pattern = r"^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$"
    summaries = [list(map(int, summary)) for summary in re.findall(pattern, output, re.MULTILINE)]
    results = Results()
    for ran, failures, errors, skipped in summaries:
        results.add(Results(ran - failures - errors - skipped, failures + errors, skipped))
    for name, body in _sections(r"^(?:\[ERROR\] )?([\w.$]+)\S* +(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!$", output):
        file = jvm_class_file(name.rpartition(".")[0], locator)
        short = ".".join(name.split(".")[-2:])
        results.failures.append(Failure(before_frames(body), jvm_places(body, locator), short, file))
    return results if summaries or re.search(r"^\[INFO\] (No tests to run|Tests are skipped)", output, re.M) else None


def _gradle(output: str, locator: Locator) -> Results | None:
    summaries = _find(r"^\d+ tests? completed, .*", output)
    results = _tally(summaries, "completed", "failed", "skipped")
    if results is None:
        # Gradle counts tests only when one fails.
        tasks = _find(r"^> Task \S*:test\b ?(.*)$", output)
        return Results(uncounted=any(state not in ("NO-SOURCE", "SKIPPED") for state in tasks)) if tasks else None
    results.passed -= results.failed + results.skipped
    for owner, name, message, file, line in re.findall(
        r"^(\S+) > (.+?)(?:\(\))? FAILED\n\s+(.*) at (\S+):(\d+)$", output, re.MULTILINE
    ):
        places = locator.places([(file, line)])
        results.failures.append(Failure(message, places, f"{owner}.{name}", file_of_test(places)))
    return results


def _sbt(output: str, locator: Locator) -> Results | None:
    pattern = r"^\[\w+\] (?:Passed|Failed|Error): Total \d+, Failed (\d+), Errors (\d+), Passed (\d+)"
    summaries = [(int(a) + int(b), int(c)) for a, b, c in re.findall(pattern, output, re.MULTILINE)] or [
        (int(failed), int(passed))
        for passed, failed in re.findall(r"^\[info\] Tests: succeeded (\d+), failed (\d+)", output, re.MULTILINE)
    ]
    if not summaries and not re.search(r"^\[info\] No tests (to run|were executed)", output, re.MULTILINE):
        return None
    return Results(sum(passed for _, passed in summaries), sum(failed for failed, _ in summaries))


def _ctest(output: str, locator: Locator) -> Results | None:
    summary = re.search(r"^\d+% tests passed, (\d+) tests failed out of (\d+)", output, re.MULTILINE)
    if not summary:
        return Results() if "No tests were found!!!" in output else None
    skipped = len(_find(r"^\s+\d+ - .* \(Skipped\)$", output))
    return Results(int(summary[2]) - int(summary[1]) - skipped, int(summary[1]), skipped)


_READERS: tuple[LogReader, ...] = (
    *(_pytest, _unittest, read_go_log, read_libtest, _jest, _vitest, _mocha, read_ava_log, _tap),
    *(_maven, _gradle, _sbt, read_rspec_log, read_minitest_log, _ctest),
)
