"""PyYAML as a syntax check."""

import re

import yaml

from jade_mcp import limits
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.text import printable


def problems(path: str, text: str) -> list[SyntaxProblem] | None:
    """Reads events only: nothing is constructed, so a project's own tags pass and aliases cannot multiply."""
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
