"""The tests inside a Rust source file."""

import re

from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import outline

_ONLY_FOR_TESTS = re.compile(
    r"""^\s*(?:\#\[.*\]\s*)?\#\[
        (?: cfg\( (?: test | all\( (?:[^()]*,\s*)? test \s*[,)] ) | (?:\w+::)*(?:test|rstest|test_case)\b )""",
    re.MULTILINE | re.VERBOSE,
)


def inline_tests(path: str, text: str) -> list[Declaration]:
    """The outermost items that only a test build compiles."""
    found: list[Declaration] = []
    for each in outline(path, text).declarations if path.endswith(".rs") else ():
        if (not found or each.start >= found[-1].end) and _ONLY_FOR_TESTS.search(text[each.start : each.name_start]):
            found.append(each)
    return found
