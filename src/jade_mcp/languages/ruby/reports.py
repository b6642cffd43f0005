"""What RSpec and minitest print."""

import json
import re
from pathlib import Path

from jade_mcp.checks.model import Failure, Results, Run
from jade_mcp.checks.places import Locator, Place, file_of_test
from jade_mcp.checks.reports.problems import DRIVE
from jade_mcp.checks.reports.summaries import TRACE_CHARACTERS

_RUBY = re.compile(r"(?:^\s*(?:# |from )?|\[)(" + DRIVE + r"[^\s:\[][^:\[\n]{0,500}\.rb):(\d+)", re.MULTILINE)
_RSPEC_SUMMARY = re.compile(r"^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?", re.MULTILINE)
_RSPEC_FAILURE = re.compile(r"^  \d+\) (.+)\n((?:(?: {5}.*)?\n)+)", re.MULTILINE)
_MINITEST_SUMMARY = re.compile(
    r"^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips", re.M
)
_MINITEST_ENDED = re.compile(r"^(.+?)#(test.*) = [\d.]+ s = ([.S])$", re.MULTILINE)
_TEST_CLASS = re.compile(r"^\s*class (?:\w+::)*(\w+) <", re.MULTILINE)
_MINITEST_FAILURE = re.compile(r"^(?: +\d+\) )?(?:Failure|Error):\n(.+?)( \[.*\])?:\n((?:.+\n)*)", re.MULTILINE)


def ruby_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    return locator.places(_RUBY.findall(trace[:TRACE_CHARACTERS]))


def read_rspec_log(output: str, locator: Locator) -> Results | None:
    summary = _RSPEC_SUMMARY.search(output)
    if not summary:
        return None
    ran, failed, pending = (int(number or 0) for number in summary.groups())
    results = Results(ran - failed - pending, failed, pending)
    for name, body in _RSPEC_FAILURE.findall(output.partition("\nFailures:\n")[2]):
        places = ruby_places(body, locator)
        results.failures.append(Failure(body.partition("  # ")[0], places, name, file_of_test(places)))
    return results


def read_minitest_log(output: str, locator: Locator) -> Results | None:
    summary = _MINITEST_SUMMARY.search(output)
    if not summary:
        return None
    ran, failures, errors, skips = map(int, summary.groups())
    results = Results(ran - failures - errors - skips, failures + errors, skips)
    ended = _MINITEST_ENDED.findall(output)
    paths = locator.tree.under(locator.folder, ".rb") if ended else []
    classes = [
        (name, path) for path in paths if "test" in path for name in _TEST_CLASS.findall(locator.tree.text(path))
    ]
    for owner, method, mark in ended:
        files = {path for name, path in classes if name == owner.rpartition("::")[2]}
        tests = results.passed_tests if mark == "." else results.skipped_tests
        tests.append((files.pop() if len(files) == 1 else "", f"{owner}#{method}"))
    for name, location, body in _MINITEST_FAILURE.findall(output):
        places = ruby_places(f"{location}\n{body}", locator)
        message = re.sub(r"(?m)^ +\S.*:\d+:in .*\n", "", body)
        results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results


def read_rspec_report(report: Path, run: Run) -> Results | None:
    try:
        document = json.loads(report.read_bytes())
    except (OSError, ValueError):
        return None
    results = Results()
    for example in document["examples"]:
        file = run.locator.path(example["id"].rpartition("[")[0])
        if example["status"] != "failed":
            (results.passes if example["status"] == "passed" else results.skips)(file, example["full_description"])
        else:
            error = example["exception"]
            kind = "" if error["class"].startswith("RSpec::") else f"{error['class']}: "
            places = ruby_places("\n".join(error["backtrace"] or ()), run.locator)
            places = places or run.locator.places([(example["file_path"], example["line_number"])])
            results.fail(Failure(kind + error["message"], places, example["full_description"], file))
    for message in document.get("messages", ()):
        if "error occurred" in message or "While loading" in message:
            results.failures.append(Failure(message.partition("\n# ")[0], ruby_places(message, run.locator)))
    return results
