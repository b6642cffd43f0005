"""Problems in the output of compilers, type checkers and linters."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from jade_mcp.checks.model import Failure
from jade_mcp.checks.places import Locator
from jade_mcp.checks.toolchain import Toolchain

# What may come before a path on Windows. It holds the only colon of a path.
DRIVE = r"(?:/?\b[A-Za-z]:(?=[/\\]))?"
PATH = r"(?P<path>(?:file://)?" + DRIVE + r"[^\s:()\[\]][^:\n]{0,400}?)"
LEVEL = r"(?:\[(?:ERROR|error|(?P<warning>WARNING|warn))\] |#\d+ )?\s*"
AT_LINE = PATH + r":(?P<line>\d+)(?::\d+(?:-\d+)?)?(?::| -|(?<=\d)(?= [A-Z]))\s(?P<message>.+)"
# The layouts that many tools share: on one line, with an arrow below the message, and under a file's name.
_ON_ONE_LINE = (re.compile(LEVEL + PATH + r"\((?P<line>\d+),\d+\): (?P<message>.+)"), re.compile(LEVEL + AT_LINE))
_ARROW = re.compile(r"\s*--> " + PATH + r":(?P<line>\d+):\d+")
_UNDER_HEADING = re.compile(r"\s+(?:[✖⚠]\s+)?(?P<line>\d+):\d+\s+(?P<message>\S.*)")
_DETAIL = re.compile(r"(?:\[ERROR\])?\s+((?:symbol|required|found|reason|have|want)\b.*)")
_LABEL = re.compile(r"[\s|]*\|[\s|_-]*\^+[\^-]* (\S.*)")
_ASIDE = re.compile(r"(?:note|help|info|remark)\b|\s*required (?:from|by)|in \S+$", re.IGNORECASE)

_LINE_CHARACTERS = 1000
_LOOK_AHEAD_LINES = 12
_LINES_AT_EACH_END = 20_000


def find_problems(output: str, locator: Locator, toolchains: Sequence[Toolchain]) -> list[Failure]:
    """Each problem once, errors before warnings."""
    lines = output.split("\n")
    del lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    lines = [line[:_LINE_CHARACTERS] for line in lines]
    clipped = "\n".join(lines) + "\n"
    unique: dict[object, Failure] = {}
    forms = [form for toolchain in toolchains for form in toolchain.problem_lines]
    finders = [find for toolchain in toolchains for find in toolchain.problem_finders]
    longer = [problem for find in finders for problem in find(clipped, locator)]
    for problem in (*_located(lines, locator, (*forms, *_ON_ONE_LINE)), *longer):
        # Some tools say everything twice, the second time with more detail.
        key = (problem.places[0], problem.message.partition("\n")[0])
        if key not in unique or len(problem.message) > len(unique[key].message):
            unique[key] = problem
    return sorted(unique.values(), key=lambda problem: problem.warning)


def _located(lines: list[str], locator: Locator, forms: Sequence[re.Pattern[str]]) -> Iterator[Failure]:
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
        elif heading and (match := _UNDER_HEADING.match(line)):
            path, message = heading, re.sub(r"\s{2,}", " ", match["message"])
            message = "warning " + message if "⚠" in line else message
        elif match := next(filter(None, (form.match(line) for form in forms)), None):
            path, message = match["path"], match["message"].strip() + _details(following)
            if match.groupdict().get("warning"):
                message = "warning: " + message
        else:
            heading = locator.path(re.sub(r":\d+:\d+$", "", line.strip())) or heading
            continue
        if not _ASIDE.match(message) and (places := locator.places([(path, match["line"])])):
            yield Failure(message, places, warning=message.lower().startswith("warn"))


def _label(following: list[str]) -> str:
    return next((f": {match[1]}" for match in map(_LABEL.match, takewhile(str.strip, following)) if match), "")


def _details(following: list[str]) -> str:
    """The lines that some compilers put below a message, past any quoted source."""
    start = 2 if len(following) > 1 and following[1].strip() == "^" else 0
    matches = takewhile(bool, map(_DETAIL.match, following[start:]))
    return "".join("\n" + " ".join(match[1].split()) for match in matches if match)
