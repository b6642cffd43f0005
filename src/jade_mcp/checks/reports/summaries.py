"""Test results in a plain log, for a command that Jade cannot ask for a report: a make target, a script."""

import re
from collections.abc import Iterator, Sequence

from jade_mcp.checks.model import Results
from jade_mcp.checks.places import Locator
from jade_mcp.checks.toolchain import Toolchain

TRACE_CHARACTERS = 40_000
_LONG_LINE = re.compile(r"^(.{1000}).+", re.MULTILINE)


def read_summaries(output: str, locator: Locator, toolchains: Sequence[Toolchain]) -> Results | None:
    """None if no runner's summary is in the log."""
    output = _LONG_LINE.sub(r"\1", output)
    readers = (reader for toolchain in toolchains for reader in toolchain.log_readers)
    found = [results for reader in readers if (results := reader(output, locator)) is not None]
    return Results.total(found) if found else None


def find_all(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text, re.MULTILINE)


def tally(summaries: list[str], *outcomes: str) -> Results | None:
    """`outcomes` are the patterns of the words for passed, failed and skipped."""
    found = (find_all(rf"(\d+) (?:tests? )?(?:{words})\b", ";".join(summaries)) for words in outcomes)
    passed, failed, skipped = (sum(map(int, numbers)) for numbers in found)
    return Results(passed, failed, skipped) if summaries else None


def sections(heading: str, text: str) -> Iterator[tuple[str, str]]:
    """Each title that `heading` captures, with the text up to the next."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return zip(parts[1::2], parts[2::2], strict=True)


def before_frames(trace: str) -> str:
    """The message that opens a stack trace whose frames begin with `at`."""
    return re.split(r"\n\s+at \S", trace, maxsplit=1)[0].strip()
