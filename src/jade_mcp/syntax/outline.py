"""A file's declarations, imports and package."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from jade_mcp.syntax.excerpts import Revision, TextExcerpt
from jade_mcp.syntax.fallback import guessed_declarations
from jade_mcp.syntax.model import Declaration, Import, Outline
from jade_mcp.syntax.parsing import SHORT_TEXT, Parsed, errors, fits_parser, grammar_of, parse
from jade_mcp.syntax.walk import sites_in
from jade_mcp.workspace.diffs import common_start
from jade_mcp.workspace.positions import Lines, Span

# How far an import statement can be above the token that its hint matches.
_IMPORT_HEIGHT = 4
_REMEMBERED = 6
_DIRECTIVE = re.compile(r"#[ \t]*(?:if|el|endif)")


class _Version(NamedTuple):
    path: str
    text: str
    outline: Outline
    is_exact: bool


_versions: deque[_Version] = deque(maxlen=_REMEMBERED)  # the newest first


def outline(path: str, text: str, with_tests: bool = False, exact: bool = True) -> Outline:
    """Where a recent version of the file is known, only what lies around the change is parsed.

    Unless it is `exact`, the outline may be wrong about which declarations are public.
    """
    grammar = grammar_of(path, text)
    if grammar is None or (with_tests and grammar.tests):
        return fresh_outline(path, text, with_tests)
    # Whether a name is public may be settled anywhere in the file.
    is_local = not (grammar.exported or grammar.access_markers)
    known = [each for each in list(_versions) if each.path == path and (each.is_exact or not exact)]
    if same := next((each for each in known if each.text == text), None):
        return same.outline
    if known and (is_local or not exact) and (found := revision(path, known[0].text, text)):
        version = _Version(path, text, found.applied_to(known[0].outline), is_local)
    else:
        version = _Version(path, text, fresh_outline(path, text), True)
    _versions.appendleft(version)
    return version.outline


def remember(path: str, text: str, known: Outline) -> None:
    """Tell of an outline that was got elsewhere, so that the next version of the file is quick to outline."""
    newest = next((each for each in list(_versions) if each.path == path), None)
    if not known.fallback and not (newest and newest.outline is known):
        _versions.appendleft(_Version(path, text, known, True))


def excerpt_of(path: str, text: str, span: Span) -> TextExcerpt | None:
    """The text less the declarations far from the span, if its outline is known and that leaves the rest as it is."""
    known = next((each.outline for each in list(_versions) if each.path == path and each.text == text), None)
    if known is None or known.has_errors or known.fallback or not (grammar := grammar_of(path, text)):
        return None
    excerpt = TextExcerpt.around(text, known.declarations, span)
    if not excerpt.holes or grammar_of(path, excerpt.text) is not grammar:
        return None
    return excerpt if excerpt.reads_as(part_outline(path, excerpt.text), known) else None


def revision(path: str, before: str, after: str) -> Revision | None:
    """A change as two short texts, if the grammar accepts both and the declarations around the change stay."""
    start = common_start(before, after)
    kept = common_start(before[start:][::-1], after[start:][::-1])
    span = Span(start, len(before) - kept)
    if not fits_parser(after) or not (old := excerpt_of(path, before, span)):
        return None
    new = old.with_replaced(span, after[start : len(after) - kept])
    grammar = grammar_of(path, before)
    if not grammar or not grammar is grammar_of(path, after) is grammar_of(path, new.text):
        return None
    if grammar.conditionals and _DIRECTIVE.findall(old.text) != _DIRECTIVE.findall(new.text):
        return None
    found = Revision(span, old, new, part_outline(path, old.text), part_outline(path, new.text))
    return found if found.is_contained else None


def changed_parts(path: str, before: str, after: str) -> Revision | None:
    """As `revision`, and no declaration that the change touches has a namesake among those left out."""
    found = revision(path, before, after)
    return found if found and not found.has_namesakes_in(outline(path, before, exact=False)) else None


def part_outline(path: str, text: str) -> Outline:
    """The outline of an excerpt. One edit asks for it several times."""
    return _short_outline(path, text) if len(text) <= SHORT_TEXT else fresh_outline(path, text)


@lru_cache(maxsize=_REMEMBERED)
def _short_outline(path: str, text: str) -> Outline:
    return fresh_outline(path, text)


def fresh_outline(path: str, text: str, with_tests: bool = False) -> Outline:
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
