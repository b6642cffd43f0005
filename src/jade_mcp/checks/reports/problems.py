"""Problems in the output of compilers, type checkers and linters."""

import re
from collections.abc import Iterator

from jade_mcp.checks.model import Failure
from jade_mcp.checks.places import Locator
from jade_mcp.checks.reports.frames import before_frames, javascript_places, python_places

_PATH = r"(?P<path>(?:file://)?[^\s:()\[\]][^:\n]{0,400}?)"
_PREFIX = r"(?:\[(?P<level>ERROR|WARNING|error|warn)\] |(?P<kotlin>[ew]): |vet: |#\d+ )?\s*"
_ON_ONE_LINE = tuple(
    re.compile(_PREFIX + form)
    for form in (
        _PATH + r"\((?P<line>\d+),\d+\): (?P<message>.+)",  # tsc, MSBuild
        _PATH + r":\[(?P<line>\d+)(?:,\d+)?\] (?P<message>.+)",  # Maven
        _PATH + r":(?P<line>\d+)(?::\d+(?:-\d+)?)?(?::| -|(?<=\d)(?= [A-Z]))\s(?P<message>.+)",  # nearly all others
    )
)
_ARROW = re.compile(r"\s*--> " + _PATH + r":(?P<line>\d+):\d+")  # rustc, ruff, pyrefly, ty
_UNDER_HEADING = re.compile(r"\s+(?:[✖⚠]\s+)?(?P<line>\d+):\d+\s+(?P<message>\S.*)")  # ESLint, xo
_CMAKE = re.compile(r"CMake Error at " + _PATH + r":(?P<line>\d+) .*")
_DETAIL = re.compile(r"(?:\[ERROR\])?\s+((?:symbol|required|found|reason|have|want)\b.*)")
_LABEL = re.compile(r"[\s|]*\|[\s|_-]*\^+[\^-]* (\S.*)")
_ASIDE = re.compile(r"(?:note|help|info|remark)\b|\s*required (?:from|by)|in \S+$", re.IGNORECASE)
_TRACEBACK = re.compile(r'(?:^  File ".*\n(?:^    .*\n|^  \[Previous line.*\n)*)+(\w.*)', re.MULTILINE)
_NODE_CRASH = re.compile(r"^\w*Error\b.*\n(?:.*\n){0,8}?(?:    at .*\n)+", re.MULTILINE)
_NODE_SOURCE = re.compile(r"((?:file://)?/[^:\n]+:\d+)\n.*\n *\^+\n+\Z")
_LINE_CHARACTERS = 1000
_LOOK_AHEAD_LINES = 12
_LINES_AT_EACH_END = 20_000


def find_problems(output: str, locator: Locator) -> list[Failure]:
    """Each problem once, errors before warnings."""
    lines = output.split("\n")
    del lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    lines = [line[:_LINE_CHARACTERS] for line in lines]
    clipped = "\n".join(lines) + "\n"
    unique: dict[object, Failure] = {}
    for problem in (*_located(lines, locator), *_crashes(clipped, locator)):
        # Maven says everything twice, the second time with more detail.
        key = (problem.places[0], problem.message.partition("\n")[0])
        if key not in unique or len(problem.message) > len(unique[key].message):
            unique[key] = problem
    return sorted(unique.values(), key=lambda problem: problem.warning)


def _located(lines: list[str], locator: Locator) -> Iterator[Failure]:
    heading = ""
    for at, line in enumerate(lines):
        if ":" not in line and "(" not in line:
            if "." in line and (path := locator.path(line.strip())):
                heading = path
            continue
        if not re.search(r"[:(\[]\d", line):
            continue
        following = lines[at + 1 : at + _LOOK_AHEAD_LINES]
        if match := _ARROW.match(line):
            path, message = match["path"], lines[at - 1].strip() + _label(following)
        elif match := _CMAKE.match(line):
            path, message = match["path"], " ".join(line.strip() for line in following[:2])
        elif heading and (match := _UNDER_HEADING.match(line)):
            path, message = heading, re.sub(r"\s{2,}", " ", match["message"])
            message = "warning " + message if "⚠" in line else message
        elif match := next(filter(None, (form.match(line) for form in _ON_ONE_LINE)), None):
            path, message = match["path"], match["message"].strip() + _details(following)
            if match["level"] in ("WARNING", "warn") or match["kotlin"] == "w":
                message = "warning: " + message
        else:
            heading = locator.path(re.sub(r":\d+:\d+$", "", line.strip())) or heading
            continue
        if not _ASIDE.match(message) and (places := locator.places([(path, match["line"])])):
            yield Failure(message, places, warning=message.lower().startswith("warn"))


def _label(following: list[str]) -> str:
    for line in following:
        if not line.strip():
            break
        if match := _LABEL.match(line):
            return f": {match[1]}"
    return ""


def _details(following: list[str]) -> str:
    """The lines that javac and go put below a message, past any quoted source."""
    start = 2 if len(following) > 1 and following[1].strip() == "^" else 0
    details = ""
    for line in following[start:]:
        if not (match := _DETAIL.match(line)):
            break
        details += "\n" + " ".join(match[1].split())
    return details


def _crashes(output: str, locator: Locator) -> Iterator[Failure]:
    for match in _TRACEBACK.finditer(output):
        superseded = output.startswith(("\n\nDuring handling", "\n\nThe above exception"), match.end())
        if not superseded and (places := python_places(match[0], locator)):
            yield Failure(match[1], places)
    for match in _NODE_CRASH.finditer(output):
        # The frames of a syntax error are those of the importer; node puts the true place above the message.
        above = _NODE_SOURCE.search(output[max(match.start() - 3 * _LINE_CHARACTERS, 0) : match.start()])
        if places := javascript_places(f"{above[1] if above else ''}\n{match[0]}", locator):
            yield Failure(before_frames(match[0]), places)
