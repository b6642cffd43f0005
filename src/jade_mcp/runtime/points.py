"""From an `at` argument to a line that can hold a breakpoint."""

import re
from dataclasses import dataclass

from jade_mcp.errors import BadArgument
from jade_mcp.index.symbols import locate, split_id
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.positions import split_lines

EXCEPTION = "exception"
_LINE = re.compile(r"(.+?):([0-9]{1,9})(?::[0-9]+)?")
_NOT_FUNCTIONS = ("class", "struct", "interface", "enum", "trait", "impl", "type")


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

    @property
    def place(self) -> tuple[str, int]:
        return self.path, self.line


def resolve(launcher: DebugLauncher, at: str, condition: str) -> WantedStop:
    at = at.strip()
    if at.lower() == EXCEPTION:
        return WantedStop(EXCEPTION, condition=condition)
    if "::" in at:
        path, name = split_id(at)
        source = launcher.workspace.read(path)
        declaration = locate(source, outline(source.path, source.text), name)
        runs = declaration.body and declaration.kind not in _NOT_FUNCTIONS
        line = launcher.statements_of(source).first_statement(source, declaration) if runs else 0
        problem = "" if line else f"a {declaration.kind} with no statements to run"
        return WantedStop(at, source.path, line, declaration.last_line, condition, problem)
    if not (match := _LINE.fullmatch(at)):
        raise BadArgument(f"{at!r} is not a place to stop", "Send path:line, path::function or exception.")
    source, line = launcher.workspace.read(match[1]), int(match[2])
    lines = split_lines(source.text)
    if not 1 <= line <= len(lines):
        raise BadArgument(f"{source.path} has lines 1 to {len(lines)}, not {line}")
    problem = "" if launcher.statements_of(source).has_code(lines[line - 1].rstrip("\r\n")) else "the line has no code"
    return WantedStop(f"{source.path}:{line}", source.path, line, 0, condition, problem)
