"""JUnit XML, as Maven, Gradle and sbt write it."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from jade_mcp.checks.model import Failure, Results, Run
from jade_mcp.checks.places import Locator
from jade_mcp.checks.reports.summaries import before_frames
from jade_mcp.languages.jvm.reports import jvm_class_file, jvm_places

# File systems stamp files with a clock that lags the system's by up to one tick.
_CLOCK_TICK_SECONDS = 0.02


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
    results = Results()
    for case in cases:
        fault = next((child for child in case if child.tag in ("failure", "error")), None)
        if fault is not None:
            results.fail(_failure(case, fault, locator))
        elif case.find("skipped") is not None:
            results.skipped += 1
        else:
            results.passed += 1
    return results if cases else None


def _failure(case: ElementTree.Element, fault: ElementTree.Element, locator: Locator) -> Failure:
    trace, owner = fault.text or "", case.get("classname", "")
    message = before_frames(trace) or fault.get("message", "")
    message = re.sub(r"^(?:[a-z]\w*\.)+(?=[A-Z])", "", message)
    if causes := re.findall(r"^Caused by: .*", trace, re.MULTILINE):
        message += "\n" + causes[-1]
    simple = owner.rpartition(".")[2]
    method = case.get("name", "").removesuffix("()")
    if not re.fullmatch(r"[\w$]+(?:[(\[].*)?", method):
        # A display name selects nothing, but the trace names the method.
        called = re.findall(rf"^\s*at (?:\S*/)?{re.escape(owner)}\.(\w+)\(", trace, re.MULTILINE)
        method = f"{called[-1]}[{method}]" if called else method
    name = f"{simple}.{method}" if method else simple
    return Failure(message, jvm_places(trace, locator), name, jvm_class_file(owner, locator))
