"""JSON: the keys of objects are its declarations. Some well-known files may hold comments."""

import json
import re
from collections.abc import Iterator

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Language, PatternRules, SyntaxChecker
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, unquoted, words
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


def _pair(node: Node) -> Iterator[Found]:
    if key := pick(node, "key"):
        value = pick(node, "value")
        yield Found(key, "key", members=[value] if value and value.type == "object" else (), label=unquoted(key))


def _problems(path: str, text: str) -> list[SyntaxProblem] | None:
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


LANGUAGE = Language(
    "json",
    (".json", ".jsonc", ".webmanifest"),
    formatters=(PRETTIER,),
    file_names=(".babelrc", ".swcrc"),
    checker=SyntaxChecker("JSON syntax", _problems),
    roles=(("config", r"\.json[c5]?$"),),
    grammar=Grammar("tree_sitter_json", declarations={"pair": _pair}, groups=words("object")),
    # A hole is no value to JSON's own grammar.
    patterns=PatternRules('"name": $VALUE', (("", "x = …\n"), ("", "x = {…}\n")), name="javascript"),
)
