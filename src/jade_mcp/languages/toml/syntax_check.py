"""The standard library's TOML parser as a syntax check."""

import re
import tomllib

from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import printable


def problems(path: str, text: str) -> list[SyntaxProblem] | None:
    try:
        tomllib.loads(printable(text))
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        return [SyntaxProblem(int(line[1]) if line else line_number(text, len(text.rstrip())), message)]
    except (RecursionError, ValueError):
        return None
    return []
