"""The line that declares a test, for a failure with no frame in it: a timeout, an exception that never came."""

import re
from dataclasses import replace

from jade_mcp.checks.model import Failure
from jade_mcp.checks.places import Locator, Place
from jade_mcp.checks.tree import Tree
from jade_mcp.workspace.positions import line_number

_TITLE = re.compile(
    r"""^[ \t]*(?:await )?(?:\w+\.)?(?:test|it|specify)[\w.]*[( ]\s*(['"`])((?:\\.|(?!\1).)+)\1""", re.MULTILINE
)
_MARKED = r"(?:#\[[\w:]*test|@\w*Test\b)[^{}]*?\b(?:fn|void|fun) "
_FUNCTION = re.compile(
    rf"(?:{_MARKED}|\b(?:def|func) (?:\([^)]*\) )?(?=[tT]est|Example|Fuzz)|^[ \t]*(?!\w*assert)\w+!\(\s*(?=\w+,))(\w+)",
    re.MULTILINE,
)


def test_functions(text: str) -> list[str]:
    """The tests that the text declares as functions, or as the first argument of a macro."""
    return _FUNCTION.findall(text)


def declared_tests(text: str) -> set[str]:
    return {*test_functions(text), *(re.sub(r"\\(.)", r"\1", match[2]) for match in _TITLE.finditer(text))}


def titles(path: str, tree: Tree) -> dict[str, Place]:
    """The tests that a file declares by a title. One that it declares twice is left out."""
    text = tree.text(path)
    found: dict[str, list[int]] = {}
    for match in _TITLE.finditer(text):
        found.setdefault(re.sub(r"\\(.)", r"\1", match[2]), []).append(match.start())
    return {title: Place(path, line_number(text, at[0])) for title, at in found.items() if len(at) == 1}


def with_declaration(failure: Failure, locator: Locator) -> Failure:
    path = failure.test_file
    if not (failure.test and path) or any(place.path == path for place in failure.places):
        return failure
    # A whole name is the titles of the suites, then the test's own.
    declared = titles(path, locator.tree)
    if own := [title for title in declared if f" {failure.test}".endswith(f" {title}")]:
        return replace(failure, places=(*failure.places, declared[max(own, key=len)]))
    method = re.split(r"[(\[/]", failure.test)[0].rpartition(".")[2]
    text = locator.tree.text(path)
    matches = list(re.finditer(rf"\b(?:void|fun|func) {re.escape(method)}\(", text))
    if len(matches) != 1:
        return failure
    return replace(failure, places=(*failure.places, Place(path, line_number(text, matches[0].start()))))
