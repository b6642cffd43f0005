"""A file with its bodies hidden."""

from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown

_CODE = frozenset({"function", "method", "constructor", "macro", "test"})
# What these hold is their interface.
_SHAPES = frozenset({"class", "struct", "interface", "trait", "enum", "type", "union", "record", "protocol", "table"})
_LONGEST_VALUE_LINES = 3


def skeleton(source: Source, outline: Outline, first: int, last: int) -> str:
    """Lines `first` to `last`, with `⋯ 12-30` where a body on those lines was."""
    text, (reached, end) = source.text, source.lines.span(first, last)
    parts = []
    following: list[Declaration | None] = [*outline.declarations[1:], None]
    for declaration, after in zip(outline.declarations, following, strict=False):
        if not declaration.body or not _is_hidden(declaration, after):
            continue
        start, stop = max(declaration.body.start, reached), min(declaration.body.end, end)
        if start >= stop or not (body := text[start:stop]).strip():
            continue
        top = source.lines.number(stop - len(body.lstrip()))
        stop = start + len(body.rstrip())
        bottom = source.lines.number(stop - 1)
        parts.append(f"{text[reached:start].rstrip()} ⋯ {top if top == bottom else f'{top}-{bottom}'}")
        reached = stop
    return as_shown("".join(parts) + text[reached:end])


def _is_hidden(declaration: Declaration, after: Declaration | None) -> bool:
    if declaration.kind in _CODE:
        return True
    if declaration.kind in _SHAPES or (after and after.depth > declaration.depth):
        return False
    return declaration.last_line - declaration.line >= _LONGEST_VALUE_LINES
