"""Which parts of a text are not code."""

from jade_mcp.syntax.parsing import parse
from jade_mcp.workspace.positions import Span


def non_code_spans(path: str, text: str) -> list[Span] | None:
    """Comments and strings, less their interpolations, in order. None where no grammar reads the text."""
    parsed = parse(path, text)
    if isinstance(parsed, str):
        return None
    grammar = parsed.grammar
    spans = []
    code = [parsed.root]
    while code:
        for node in parsed.nodes(grammar.comments | grammar.strings, code.pop()):
            start, end = parsed.span(node)
            for hole in parsed.nodes(grammar.interpolations, node):
                spans.append(Span(start, parsed.offset(hole.start_byte)))
                start = parsed.offset(hole.end_byte)
                code.append(hole)
            spans.append(Span(start, end))
    return sorted(span for span in spans if span.end > span.start)


def string_spans(path: str, text: str) -> list[Span]:
    """Whole string literals, in order: the text in which indentation is content."""
    parsed = parse(path, text)
    return [] if isinstance(parsed, str) else [parsed.span(node) for node in parsed.nodes(parsed.grammar.strings)]


def comment_spans(path: str, text: str) -> list[Span]:
    parsed = parse(path, text)
    return [] if isinstance(parsed, str) else [parsed.span(node) for node in parsed.nodes(parsed.grammar.comments)]
