"""What Python, pytest and unittest print."""

import re
from collections.abc import Iterator

from jade_mcp.checks.model import Failure, Results
from jade_mcp.checks.places import Locator, Place, file_of_test
from jade_mcp.checks.reports.problems import DRIVE
from jade_mcp.checks.reports.summaries import TRACE_CHARACTERS, find_all, sections, tally

_PYTHON = re.compile(r'^\s*File "([^"\n]+)", line (\d+)', re.MULTILINE)
_TRACEBACK = re.compile(r'(?:^  File ".*\n(?:^    .*\n|^  \[Previous line.*\n)*)+(\w.*)', re.MULTILINE)
# Python opens a syntax error with its place and its line, which the reply shows anyway.
_QUOTED_SOURCE = re.compile(r'\A\s*File ".*", line \d+\n(?s:.*?)^ *(?=\w+Error: )', re.MULTILINE)
# Under `CI=true` pytest follows what differs with all that does not.
_FULL_DIFF = re.compile(r"(?s)(\n *(?:Differing items|At index|Extra items|(?:Left|Right) contains).*?)\s+Full diff:.*")
# pytest follows two short strings with a diff that shows them again.
_REDUNDANT_DIFF = re.compile(r"(.*assert '(.*)' == '(.*)')\s+- \3\n(?: *\?.*\n)? *\+ \2$(?:\n *\?.*)?", re.MULTILINE)
_SUBTEST = re.compile(r"[\w.]+ [(\[]")
_SHOWN_CHARACTERS = 4000


def python_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    return locator.places(reversed(_PYTHON.findall(trace[-TRACE_CHARACTERS:])))


def find_crashes(output: str, locator: Locator) -> Iterator[Failure]:
    for match in _TRACEBACK.finditer(output):
        superseded = output.startswith(("\n\nDuring handling", "\n\nThe above exception"), match.end())
        if not superseded and (places := python_places(match[0], locator)):
            yield Failure(match[1], places)


def tidy_message(message: str) -> str:
    message = _FULL_DIFF.sub(r"\1", _QUOTED_SOURCE.sub("", message))
    return _REDUNDANT_DIFF.sub(r"\1", message[:_SHOWN_CHARACTERS]) + message[_SHOWN_CHARACTERS:]


def read_pytest_log(output: str, locator: Locator) -> Results | None:
    summaries = find_all(r"^(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in \d[\d.]*s\b", output)
    results = tally(summaries, "passed|xpassed", "failed|errors?", "skipped|xfailed")
    for title, body in sections(r"^_+ (\S.*?) _+$", output) if results else ():
        body = re.split(r"^(?:-+ Captured|=+ )", body, maxsplit=1, flags=re.MULTILINE)[0]
        blocks = find_all(r"(?:^E(?: .*)?\n)+", body)
        if results and blocks:
            places = locator.places(reversed(re.findall(rf"^({DRIVE}[^\s:][^:\n]*):(\d+):", body, re.MULTILINE)))
            name = "" if title.startswith("ERROR collecting") else re.sub(r"^ERROR at \w+ of ", "", title)
            message = tidy_message(re.sub(r"(?m)^E ?", "", blocks[-1]))
            name, _, case = name.partition(" ") if _SUBTEST.match(name) else (name, "", "")
            results.failures.append(Failure(message, places, name, file_of_test(places), case=case))
    return results


def read_unittest_log(output: str, locator: Locator) -> Results | None:
    summaries = re.findall(r"^Ran (\d+) tests? in .*\n\n(.*)", output, re.MULTILINE)
    results = Results()
    for ran, verdict in summaries:
        failed = sum(map(int, find_all(r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)", verdict)))
        skipped = sum(map(int, find_all(r"(?:skipped|expected failures)=(\d+)", verdict)))
        results.add(Results(max(0, int(ran) - failed - skipped), failed, skipped))
    for title, body in sections(r"^={70}\n(?:FAIL|ERROR): (.+)\n(?:.*\n)?-{70}\n", output):
        name, place, case = [*title.split(" ", 2), "", ""][:3]
        body = body.partition("-" * 70)[0]
        places = python_places(body, locator)
        message = re.split(r'^  File ".*\n(?:    .*\n)*', body, flags=re.MULTILINE)[-1]
        # A module that did not load is reported as a test with the module's name.
        name = "" if "_FailedTest" in place or name in ("setUpModule", "tearDownModule") else name
        name = place.strip("()").rpartition(".")[2] if name in ("setUpClass", "tearDownClass") else name
        results.failures.append(Failure(message, places, name, file_of_test(places), case=case))
    return results if summaries else None
