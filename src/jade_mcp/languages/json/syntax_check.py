"""The standard library's JSON parser as a syntax check. Some well-known files may hold comments."""

import json
import re

from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.workspace.positions import line_number

_LENIENT_JSON = re.compile(
    r"(?:^|/)(?:(?:\.vscode|\.jade|\.devcontainer|\.zed)/.*|[jt]sconfig[^/]*|[^/]*\.jsonc"
    r"|\.?(?:eslintrc|babelrc|swcrc|devcontainer|deno|biome|turbo|tslint|typedoc|pyrightconfig|opencode|api-extractor"
    r"|appsettings[^/]*|launchSettings|language-configuration)(?:\.json)?)$"
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*,|(,)(?=\s*[\]}}])")
_NOT_A_NUMBER = re.compile(rf"{_STRING}|(NaN|Infinity)")


def problems(path: str, text: str) -> list[SyntaxProblem] | None:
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
