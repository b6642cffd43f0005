"""What the JVM, Maven and Gradle print, and the JUnit XML that they and sbt write."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from jade_mcp.checks.model import Failure, Results, Run
from jade_mcp.checks.places import Locator, Place, file_of_test
from jade_mcp.checks.reports.problems import AT_LINE, LEVEL, PATH
from jade_mcp.checks.reports.summaries import TRACE_CHARACTERS, before_frames, find_all, sections, tally
from jade_mcp.languages.jvm.runner import SUFFIXES

_JVM = re.compile(r"^\s*at (?:\S*/)?([\w$.]+)\.[^.(\n]+\(([\w$-]+\.\w+):(\d+)\)", re.MULTILINE)
# Maven's place in brackets, and the Kotlin compiler's level in one letter.
PROBLEM_LINES = (
    re.compile(LEVEL + PATH + r":\[(?P<line>\d+)(?:,\d+)?\] (?P<message>.+)"),
    re.compile(r"(?:e|(?P<warning>w)): \s*" + AT_LINE),
)
# File systems stamp files with a clock that lags the system's by up to one tick.
_CLOCK_TICK_SECONDS = 0.02


def _places(trace: str, locator: Locator) -> tuple[Place, ...]:
    """A frame names only its file, so the class's package gives the folders."""
    places = []
    for qualified, file, line in _JVM.findall(trace[:TRACE_CHARACTERS]):
        if path := _jvm_file(qualified.split(".")[:-1], file, locator):
            places.append(Place(path, int(line)))
    return tuple(dict.fromkeys(places))


def _class_file(qualified: str, locator: Locator) -> str:
    *package, name = qualified.partition("$")[0].split(".")
    return next(filter(None, (_jvm_file(package, name + suffix, locator) for suffix in SUFFIXES)), "")


def _jvm_file(package: list[str], file: str, locator: Locator) -> str:
    if path := locator.ending_with("/".join([*package, file])):
        return path
    # Kotlin and Scala files need not lie in their package's folder.
    path = locator.ending_with(file)
    return path if path and f"package {'.'.join(package)}" in locator.tree.text(path) else ""


def read_maven_log(output: str, locator: Locator) -> Results | None:
    pattern = r"^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$"
    summaries = [list(map(int, summary)) for summary in re.findall(pattern, output, re.MULTILINE)]
    results = Results()
    for ran, failures, errors, skipped in summaries:
        results.add(Results(ran - failures - errors - skipped, failures + errors, skipped))
    for name, body in sections(r"^(?:\[ERROR\] )?([\w.$]+)\S* +(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!$", output):
        file = _class_file(name.rpartition(".")[0], locator)
        short = ".".join(name.split(".")[-2:])
        results.failures.append(Failure(before_frames(body), _places(body, locator), short, file))
    return results if summaries or re.search(r"^\[INFO\] (No tests to run|Tests are skipped)", output, re.M) else None


def read_gradle_log(output: str, locator: Locator) -> Results | None:
    summaries = find_all(r"^\d+ tests? completed, .*", output)
    results = tally(summaries, "completed", "failed", "skipped")
    if results is None:
        # Gradle counts tests only when one fails.
        tasks = find_all(r"^> Task \S*:test\b ?(.*)$", output)
        return Results(uncounted=any(state not in ("NO-SOURCE", "SKIPPED") for state in tasks)) if tasks else None
    results.passed -= results.failed + results.skipped
    for owner, name, message, file, line in re.findall(
        r"^(\S+) > (.+?)(?:\(\))? FAILED\n\s+(.*) at (\S+):(\d+)$", output, re.MULTILINE
    ):
        places = locator.places([(file, line)])
        results.failures.append(Failure(message, places, f"{owner}.{name}", file_of_test(places)))
    return results


def written_by(run: Run, paths: Iterable[Path]) -> list[Path]:
    """Build tools leave the reports of earlier runs lying beside the new ones."""
    return sorted(path for path in paths if path.stat().st_mtime >= run.started - _CLOCK_TICK_SECONDS)


def test_cases(path: Path) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.parse(path).iter("testcase"))
    except (ElementTree.ParseError, OSError):
        return []


def read_junit(paths: Iterable[Path], locator: Locator) -> Results | None:
    cases = [case for path in paths for case in test_cases(path)]
    results, file_of = Results(), functools.cache(lambda owner: _class_file(owner, locator))
    for case in cases:
        fault = next((child for child in case if child.tag in ("failure", "error")), None)
        if fault is not None:
            results.fail(_failure(case, fault, locator))
        elif case.find("skipped") is not None:
            results.skips(file_of(case.get("classname", "")), _name(case, ""))
        else:
            results.passes(file_of(case.get("classname", "")), _name(case, ""))
    return results if cases else None


def _failure(case: ElementTree.Element, fault: ElementTree.Element, locator: Locator) -> Failure:
    trace, owner = fault.text or "", case.get("classname", "")
    message = before_frames(trace) or fault.get("message", "")
    message = re.sub(r"^(?:[a-z]\w*\.)+(?=[A-Z])", "", message)
    if causes := re.findall(r"^Caused by: .*", trace, re.MULTILINE):
        message += "\n" + causes[-1]
    return Failure(message, _places(trace, locator), _name(case, trace), _class_file(owner, locator))


def _name(case: ElementTree.Element, trace: str) -> str:
    owner = case.get("classname", "")
    simple = owner.rpartition(".")[2]
    method = case.get("name", "").removesuffix("()")
    if not re.fullmatch(r"[\w$]+(?:[(\[].*)?", method):
        # A display name selects nothing, but the trace names the method.
        called = re.findall(rf"^\s*at (?:\S*/)?{re.escape(owner)}\.(\w+)\(", trace, re.MULTILINE)
        method = f"{called[-1]}[{method}]" if called else method
    return f"{simple}.{method}" if method else simple
