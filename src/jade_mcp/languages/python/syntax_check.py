"""Python's own compiler as a syntax check, for projects that may be newer than the Python that runs Jade."""

import ast
import re
import warnings
from collections.abc import Iterator

from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.syntax.rules import descendants, of_type, pick
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import printable

_FILE_NAME = "<jade-syntax-check>"
_GENERIC = re.compile(r"(?m)^[ \t]*(?:(?:async +)?def|class|type) +\w+ *\[")
_KEYWORD = re.compile(r"(?m)^([ \t]*)(?:type +(?=\w+[ \\\n]*=)|lazy +(?=import |from ))")
_LONE_CR = re.compile(r"\r(?!\n)")


def problems(text: str) -> list[SyntaxProblem] | None:
    """The first error, or None for code too deeply nested to compile."""
    text = printable(text)
    if "\0" in text:
        return [SyntaxProblem(line_number(text, text.index("\0")), "source code cannot contain null bytes")]
    try:
        problem = _compile(text)
        if problem and (older := _without_new_syntax(text)) != text:
            problem = _compile(older)
    except (RecursionError, MemoryError):
        return None
    return [problem] if problem else []


def _compile(text: str) -> SyntaxProblem | None:
    # `catch_warnings` is not safe among threads; this filter touches nothing but our own compiling.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        compile(text, _FILE_NAME, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return SyntaxProblem(_our_line(text, error.lineno or 1), error.msg)
    return None


def _our_line(text: str, line: int) -> int:
    """Python also ends a line at a lone CR."""
    if not _LONE_CR.search(text):
        return line
    return 1 + sum(ending != "\r" for ending in re.findall(r"\r\n|\r|\n", text)[: line - 1])


def _without_new_syntax(text: str) -> str:
    """The same lines, with what Python 3.12 and later added put in older words."""
    parsed = parse("any.py", text)
    if not isinstance(parsed, str):
        text = _spliced(text, _strings_and_handlers(parsed))
    return _KEYWORD.sub(r"\1", _spliced(text, _type_parameters(text)))


def _strings_and_handlers(parsed: Parsed) -> Iterator[tuple[int, int, str]]:
    for node in descendants(parsed.root, "string"):
        start, end = parsed.span(node)
        if not node.has_error and re.match(r"(?i)r?[ft]", parsed.text[start : start + 2]):
            yield start, end, '"""' + "\n" * parsed.text.count("\n", start, end) + '""" '
    pending = [parsed.root]
    while pending:
        for handler in descendants(pending.pop(), "except_clause"):
            pending.extend(handler.named_children)
            if not pick(handler, "as_pattern") and not pick(handler, "as"):
                yield from ((*parsed.span(comma), "|") for comma in of_type(handler, ","))


def _type_parameters(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _GENERIC.finditer(text):
        start, depth = match.end() - 1, 0
        for bracket in re.compile(r"[\[\]]").finditer(text, start):
            depth += 1 if bracket[0] == "[" else -1
            if depth == 0:
                parameters = text[start : bracket.end()]
                if _compile("_" + re.sub(r"\*|[:=]", lambda mark: "" if mark[0] == "*" else ",", parameters)) is None:
                    yield start, bracket.end(), " \\\n" * parameters.count("\n")
                break


def _spliced(text: str, splices: Iterator[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(splices):
        if start >= done:
            pieces += [text[done:start], new]
            done = end
    return "".join(pieces) + text[done:]
