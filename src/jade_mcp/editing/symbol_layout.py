"""Indentation as a second opinion on an extent, where the grammar met an error and may have misread it."""

import re

from jade_mcp.syntax.parsing import Parsed, errors
from jade_mcp.syntax.walk import Site
from jade_mcp.workspace.positions import indentation, line_start, next_line_start

_CONTINUATION = re.compile(r"\s*(?:[)\]}>{]|end\b)")
_FINISHED = re.compile(r"(?:[;}]|\bend)\s*$")
_DIRECTIVE_OR_LABEL = re.compile(r"\s*(?:#\s*(?:if|el|endif)|\w+:\s*$)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[(\[{]\s*$")


def layout_confirms(parsed: Parsed, site: Site) -> bool:
    """True if no error is in or next to the extent, or if its lines are plainly those of one whole declaration."""
    text, (start, end) = parsed.text, site.extent.code
    above, below = text[: site.extent.start], text[site.extent.end :]
    reach = len(above.rstrip()), len(text) - len(below.lstrip())
    faults = [span for span in map(parsed.span, errors(parsed.root)) if span.start <= reach[1] and span.end >= reach[0]]
    if not faults:
        return True
    inside = [span.start for span in faults if start <= span.start <= end]
    first = line_start(text, site.declaration.name_start)
    margin = len(indentation(text[first:end]))
    shares_a_line = above.rpartition("\n")[2].strip() or below.partition("\n")[0].strip()
    goes_on_below = below.strip() and reach[1] - line_start(text, reach[1]) > margin
    if shares_a_line or goes_on_below or (inside and (min(inside) < first or len(site.companions) > 1)):
        return False
    at = first
    while at < end:
        line = text[at : min(next_line_start(text, at), end)]
        aside = parsed.grammar.conditionals and _DIRECTIVE_OR_LABEL.match(line)
        if line.strip() and len(indentation(line)) <= margin and not aside:
            starts_another = at > first and not _CONTINUATION.match(line)
            ends_early = at + len(line) < end and _FINISHED.search(line)
            has_error = any(at <= error < at + len(line) for error in inside)
            if starts_another or ends_early or (has_error and _may_hold_two(line)):
                return False
        at += len(line)
    return True


def _may_hold_two(line: str) -> bool:
    """Whether anything follows a separator outside brackets. A line's ending counts."""
    return bool(re.search(r"[;,][\s\S]|\}\s*\w", _BRACKETED.sub("", line)))
