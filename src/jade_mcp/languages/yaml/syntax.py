"""YAML: the keys of block mappings are its declarations."""

import re
from collections.abc import Iterator

from jade_mcp import limits
from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Language, PatternRules, SyntaxChecker
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, present, unquoted, words
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import printable

_OPENING = re.compile(r"(?:^\ufeff?|[\r\n])([ \t]*+(?:[-?:](?:[ \t]++|(?=[\r\n])))*+)")


def _pair(node: Node) -> Iterator[Found]:
    if key := pick(node, "key"):
        yield Found(key, "key", members=present(pick(node, "value/block_mapping")), label=unquoted(key))


def _block_levels(text: str) -> int:
    """A column can hold one open mapping and one open sequence."""
    blocks: set[tuple[int, bool]] = set()
    for opening in set(_OPENING.findall(text)):
        blocks.update((column, mark == "-") for column, mark in enumerate(opening) if mark in "-?:")
        blocks.add((len(opening), False))
    return len(blocks)


def _problems(path: str, text: str) -> list[SyntaxProblem] | None:
    """Reads events only: nothing is constructed, so a project's own tags pass and aliases cannot multiply."""
    import yaml  # slow to load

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


LANGUAGE = Language(
    "yaml",
    (".yaml", ".yml"),
    formatters=(PRETTIER,),
    checker=SyntaxChecker("YAML syntax", _problems),
    roles=(("config", r"\.ya?ml$"),),
    grammar=Grammar(
        "tree_sitter_yaml",
        declarations={"block_mapping_pair": _pair},
        groups=words("document block_node block_mapping"),
        # Indentation in a YAML scalar is relative to its key, so it must move with the key.
        strings=frozenset(),
        filler="{}",
        nesting=_block_levels,
    ),
    patterns=PatternRules("name: $VALUE"),
)
