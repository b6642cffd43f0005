"""From an `at` argument to a line that can hold a breakpoint."""

import ast
import re
from dataclasses import dataclass

from jade_mcp.errors import BadArgument
from jade_mcp.index.symbols import locate, split_id
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.positions import split_lines
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

EXCEPTION = "exception"
_LINE = re.compile(r"(.+?):([0-9]{1,9})(?::[0-9]+)?")
_NO_CODE = re.compile(r"\s*(//.*|/\*((?!\*/).)*(\*/)?|\*( .*)?|\*/|\{)?\s*")
_NO_PYTHON = re.compile(r"\s*(#.*)?")


@dataclass(eq=False)
class WantedStop:
    """A wanted stop, and what has become of it. `path` is empty for exceptions."""

    name: str
    path: str = ""
    line: int = 0
    last_line: int = 0
    condition: str = ""
    problem: str = ""  # why it cannot hold a breakpoint
    reached: bool = False
    hits: int = 0
    retired: bool = False
    crowded: bool = False  # some hits may have gone uncounted


def resolve(workspace: Workspace, at: str, condition: str) -> WantedStop:
    at = at.strip()
    if at.lower() == EXCEPTION:
        return WantedStop(EXCEPTION, condition=condition)
    if "::" in at:
        path, name = split_id(at)
        source = workspace.read(path)
        declaration = locate(source, outline(source.path, source.text), name)
        line = _first_statement(source, declaration)
        problem = "" if line else f"a {declaration.kind} with no statements to run"
        return WantedStop(at, source.path, line, declaration.last_line, condition, problem)
    if not (match := _LINE.fullmatch(at)):
        raise BadArgument(f"{at!r} is not a place to stop", "Send path:line, path::function or exception.")
    source, line = workspace.read(match[1]), int(match[2])
    lines = split_lines(source.text)
    if not 1 <= line <= len(lines):
        raise BadArgument(f"{source.path} has lines 1 to {len(lines)}, not {line}")
    empty = (_NO_PYTHON if source.path.endswith(".py") else _NO_CODE).fullmatch(lines[line - 1].rstrip("\r\n"))
    return WantedStop(f"{source.path}:{line}", source.path, line, 0, condition, "the line has no code" if empty else "")


def _first_statement(source: Source, declaration: Declaration) -> int:
    if not declaration.body or declaration.kind in ("class", "struct", "interface", "enum", "trait", "impl", "type"):
        return 0
    if source.path.endswith(".py"):
        return _first_python_statement(source, declaration)
    start, end = declaration.body
    for text in split_lines(source.text[start:end]):
        if not _NO_CODE.fullmatch(text.rstrip("\r\n").removeprefix("{")):
            return source.lines.number(start)
        start += len(text.removesuffix("\n")) + 1
    return declaration.line


def _first_python_statement(source: Source, declaration: Declaration) -> int:
    """The `def` line runs when the function is defined, not when it is called."""
    try:
        nodes = ast.walk(ast.parse(source.text))
    except (SyntaxError, ValueError):
        return min(declaration.line + 1, declaration.last_line)
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno == declaration.line:
            body = node.body[ast.get_docstring(node) is not None :]
            return next((each.lineno for each in body if not isinstance(each, ast.Global | ast.Nonlocal)), 0)
    return 0
