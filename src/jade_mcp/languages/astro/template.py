"""The code in an Astro component."""

import re

from jade_mcp.languages.node.components import ComponentReader
from jade_mcp.syntax.embedding import Embedded
from jade_mcp.workspace.positions import Span

_FRONTMATTER = re.compile(r"\s*(?:<!--.*?-->\s*)*---(.*?)(?:^[ \t]*(?=---)|\Z)", re.DOTALL | re.MULTILINE)


class _AstroReader(ComponentReader):
    language = "tsx"  # an expression may hold markup
    false_alarms = r"Cannot find name '(?:Astro|Fragment)'|'return' statement can only"


def embedded(text: str) -> Embedded:
    reader = _AstroReader(text)
    if frontmatter := _FRONTMATTER.match(text):
        reader.script(Span(*frontmatter.span(1)))
    return reader.read(frontmatter.end() if frontmatter else 0)
