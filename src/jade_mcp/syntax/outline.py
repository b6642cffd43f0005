"""A file's declarations, imports and package."""

import re
from collections.abc import Iterator

from jade_mcp.syntax.fallback import guessed_declarations
from jade_mcp.syntax.model import Declaration, Import, Outline
from jade_mcp.syntax.parsing import Parsed, errors, parse
from jade_mcp.syntax.walk import sites_in
from jade_mcp.workspace.positions import Lines, Span

# How far an import statement can be above the token that its hint matches.
_IMPORT_HEIGHT = 4


def outline(path: str, text: str, with_tests: bool = False) -> Outline:
    parsed = parse(path, text)
    if isinstance(parsed, str):
        return Outline(guessed_declarations(text), fallback=parsed)
    lines = Lines(text)
    declarations = [site.declaration for site in sites_in(parsed, lines, with_tests)]
    if parsed.root.has_error:
        declarations = sorted([*declarations, *_lost_to_errors(parsed, declarations)], key=lambda each: each.start)
    return Outline(
        tuple(declarations),
        (*_imports(parsed, lines), *(parsed.embedded.imports if parsed.embedded else ())),
        parsed.grammar.package(parsed.root) if parsed.grammar.package else "",
        parsed.root.has_error,
    )


def shown_span(text: str, declaration: Declaration) -> Span:
    """What `find` shows and `replace_symbol` replaces: the extent, with its indentation if it starts its line."""
    start = declaration.start
    while start and text[start - 1] in " \t":
        start -= 1
    return Span(start if start == 0 or text[start - 1] == "\n" else declaration.start, declaration.end)


def _lost_to_errors(parsed: Parsed, known: list[Declaration]) -> Iterator[Declaration]:
    """Half-written code is normal input: what the grammar gave up on can still be found, though not edited."""
    lines = {declaration.line for declaration in known}
    loose = (child for node in errors(parsed.root) if node.is_error for child in node.children)
    stranded = {parsed.offset(child.start_byte) for child in loose if "identifier" in child.type}
    for guess in guessed_declarations(parsed.text) if stranded else ():
        if guess.name_start in stranded and guess.line not in lines:
            yield guess


def _imports(parsed: Parsed, lines: Lines) -> Iterator[Import]:
    rules = parsed.grammar.imports
    seen = set()
    for hint in re.finditer(parsed.grammar.import_hint, parsed.data) if rules else ():
        node = parsed.root.descendant_for_byte_range(hint.start(), hint.start() + 1)
        for _ in range(_IMPORT_HEIGHT):
            if node is None or node.is_extra or node.type in parsed.grammar.strings:
                break
            if node.is_named and (rule := rules.get(node.type)):
                if node.id not in seen:
                    seen.add(node.id)
                    line = lines.number(parsed.offset(node.start_byte))
                    yield from (each._replace(line=line) for each in rule(node) if each.module)
                break
            node = node.parent
