"""Real parsers as syntax checks for JSON, YAML and TOML. Each gives the first error, or None if it cannot tell."""

import json
import re
import tomllib

from jade_mcp import limits
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import printable

_LENIENT_JSON = re.compile(
    r"(?:^|/)(?:(?:\.vscode|\.jade|\.devcontainer|\.zed)/.*|[jt]sconfig[^/]*|[^/]*\.jsonc"
    r"|\.?(?:eslintrc|babelrc|swcrc|devcontainer|deno|biome|turbo|tslint|typedoc|pyrightconfig|opencode|api-extractor"
    r"|appsettings[^/]*|launchSettings|language-configuration)(?:\.json)?)$"
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*,|(,)(?=\s*[\]}}])")
_NOT_A_NUMBER = re.compile(rf"{_STRING}|(NaN|Infinity)")


def json_problems(path: str, text: str) -> list[SyntaxProblem] | None:
    if _LENIENT_JSON.search(path):
        text = _TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, text))
    constants: list[str] = []
    try:
        json.loads(text, parse_int=str, parse_constant=constants.append)
    except json.JSONDecodeError as error:
        return [SyntaxProblem(line_number(text, min(error.pos, len(text.rstrip()))), error.msg.removesuffix(" at"))]
    except RecursionError:
        return None
    strays = (match for match in _NOT_A_NUMBER.finditer(text) if match[1]) if constants else ()
    return [SyntaxProblem(line_number(text, match.start()), f"JSON has no {match[1]}") for match in strays]


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


def toml_problems(text: str) -> list[SyntaxProblem] | None:
    try:
        tomllib.loads(printable(text))
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        return [SyntaxProblem(int(line[1]) if line else line_number(text, len(text.rstrip())), message)]
    except (RecursionError, ValueError):
        return None
    return []


def yaml_problems(text: str) -> list[SyntaxProblem] | None:
    """Reads events only: nothing is constructed, so a project's own tags pass and aliases cannot multiply."""
    import yaml

    # PyYAML also ends lines at these three, which YAML 1.2 does not.
    text = re.sub("[\x85\u2028\u2029]", "_", printable(text))
    anchors: set[str | None] = set()
    depth = 0
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                line = event.start_mark.line + 1 if event.start_mark else 1
                return [SyntaxProblem(line, f"undefined alias *{event.anchor}")]
            if isinstance(event, yaml.NodeEvent):
                anchors.add(event.anchor)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            # The scanner's time grows with the square of the depth.
            if depth > 10 * limits.PARSE_NESTING:
                return None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        message = " ".join(filter(None, (error.problem, error.context)))
        return [SyntaxProblem(min(line, line_number(text, len(text.rstrip()))), message)]
    except yaml.reader.ReaderError as error:
        return [SyntaxProblem(line_number(text, max(text.find(chr(error.character)), 0)), error.reason)]
    return []
