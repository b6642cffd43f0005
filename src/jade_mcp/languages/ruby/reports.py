"""What RSpec and minitest print."""

import re

from jade_mcp.checks.model import Failure, Results
from jade_mcp.checks.places import Locator, Place, file_of_test
from jade_mcp.checks.reports.summaries import TRACE_CHARACTERS

_RUBY = re.compile(r"(?:^\s*(?:# |from )?|\[)([^\s:\[][^:\[\n]{0,500}\.rb):(\d+)", re.MULTILINE)
_RSPEC_SUMMARY = re.compile(r"^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?", re.MULTILINE)
_RSPEC_FAILURE = re.compile(r"^  \d+\) (.+)\n((?:(?: {5}.*)?\n)+)", re.MULTILINE)
_MINITEST_SUMMARY = re.compile(
    r"^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips", re.M
)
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
    for name, location, body in _MINITEST_FAILURE.findall(output):
        places = ruby_places(f"{location}\n{body}", locator)
        message = re.sub(r"(?m)^ +\S.*:\d+:in .*\n", "", body)
        results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results
