"""What a test command sets up around its runner. A narrowed run keeps it, or does not run."""

import re
import shlex

from jade_mcp.errors import Unavailable

_PLAIN_VARIABLES = re.compile(r"""(?:\w*-?env +)?((?:\w+=(?:[^\s$`"'~;&|]|"[^"$`]*"|'[^'$]*')* +)*)""")
_SETS_VARIABLES = re.compile(r"(?:^|[;&|(] *)(?:\w+=|(?:export|source|\.|env) )|\b(?:dot|with-?)env|\benv-(?:cmd|file)")


def cannot_narrow(command: str, source: str) -> Unavailable:
    return Unavailable(
        f"Jade cannot narrow `{command}` of {source} and keep what it sets up, so no test ran",
        "Run scope=all, or set testFile and testName for its area in .jade/project.json.",
    )


def split_variables(command: str) -> tuple[dict[str, str], str]:
    """The variables with plain values that open a command, and the rest of it."""
    opening = _PLAIN_VARIABLES.match(command)
    if not opening or not opening[1]:
        return {}, command
    return dict(word.split("=", 1) for word in shlex.split(opening[1])), command[opening.end() :]


def outer_variables(commands: str, source: str) -> dict[str, str]:
    """The variables that these lines give the tests. Raises Unavailable if only running them would tell."""
    given = []
    for command in commands.split("\n"):
        variables, rest = split_variables(command)
        if _SETS_VARIABLES.search(rest):
            raise cannot_narrow(command, source)
        if re.search("test|spec", rest) or "\n" not in commands:
            given.append(variables)
    return next(iter(given), {})
