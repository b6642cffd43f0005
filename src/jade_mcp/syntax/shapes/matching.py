"""Reads a pattern in one language, and finds its matches in a document."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise, product
from typing import Any, NamedTuple

from ast_grep_py import SgNode

from jade_mcp.syntax.language import PatternRules
from jade_mcp.syntax.shapes.model import HOLE, Document
from jade_mcp.syntax.shapes.trees import around, disguised, faults, span, tree
from jade_mcp.workspace.positions import Span

# Some grammars tell kinds of name apart by their first letter.
_STAND_INS = "Qq"


class Fragment(NamedTuple):
    """Code that is parsed by itself. Adding `shift` to an offset in it gives the one in the document."""

    text: str
    root: SgNode
    matches: list[SgNode]
    shift: int = 0
    in_markup: bool = False


@cache
def rule_for(pattern: str, language: str, rules: PatternRules) -> Any:
    """The matcher's rule for the first context in which the pattern is one whole piece of code, or else why none is.

    The matcher itself takes a broken pattern, and then finds nothing.
    """
    names = [hole.lstrip("$") for hole in HOLE.findall(pattern) if not hole.startswith("$$$")]
    why = "does not parse"
    contexts = [each for guard, each in rules.contexts if re.match(guard, pattern)]
    for context, letter in product(contexts, _STAND_INS):
        holes = {hole.replace("$", letter) for hole in HOLE.findall(pattern)}
        sample = _with_stand_ins(pattern, letter)
        before, _, after = context.partition("…")
        root, where = tree(before + sample + after, language), Span(len(before), len(before) + len(sample))
        if not all(_is_excusable(fault, holes) for fault in faults(root)):
            continue
        node = around(root, where)
        start, end = span(node)
        if start != where.start or (before + sample + after)[where.end : end].strip("; \n") or node.parent() is None:
            why = "is more than one statement"
            continue
        rule: Any = {
            "rule": {"pattern": {"context": disguised(before + pattern + after, language), "selector": node.kind()}}
        }
        with suppress(RuntimeError):
            itself = [each for each in root.find_all(rule) if span(each) == (start, end)]
            if itself and all(map(itself[0].get_match, names)):
                return rule
        why = "has a hole that is not a whole name, expression or statement"
    return why


def _with_stand_ins(pattern: str, letter: str) -> str:
    return HOLE.sub(lambda hole: hole[0].replace("$", letter), pattern)


def _is_excusable(fault: SgNode, holes: set[str]) -> bool:
    """A hole may stand for statements or members, which a bare name cannot."""
    return fault.kind() == ";" or (fault.kind() == "ERROR" and set(fault.text().replace(",", " ").split()) <= holes)


def fragments(document: Document, rule: Any, words: list[str], unread: list[Span]) -> Iterator[Fragment]:
    """The document's code, and each stretch that its tree leaves unparsed. Adds to `unread` what stays so."""
    rules = document.rules
    pending = [(document.code, 0, False)]
    before, _, after = rules.inner.partition("…")

    def add(text: str, start: int, in_markup: bool) -> None:
        if all(word in text for word in words):
            pending.append((before + text + after, start - len(before), in_markup))

    for start, end in document.expressions:
        add(document.text[start:end], start, True)
    while pending:
        code, shift, in_markup = pending.pop()
        root, is_whole = tree(code, document.language), code is document.code
        own = Span(0, len(code)) if is_whole else Span(len(before), len(code) - len(after))
        blocks = document.blocks if is_whole and document.code is not document.text else [own]
        matches = {span(each): each for each in root.find_all(rule)}
        inside = [node for at, node in matches.items() if any(a <= at.start and at.end <= b for a, b in blocks)]
        broken = [span(each) for each in root.find_all(kind="ERROR")]
        if broken and not is_whole:
            broken = [own]
        unread += (Span(start + shift, end + shift) for start, end in broken)
        for kind in rules.unparsed:
            unread += (Span(*(at + shift for at in span(each))) for each in root.find_all(kind=kind))
        for each in root.find_all(kind=rules.arguments) if rules.arguments else ():
            if (parent := each.parent()) and parent.kind() != rules.arguments:
                add(each.text()[1:-1], span(each).start + shift + 1, in_markup)
        yield Fragment(document.text if is_whole else _real(document, code, own, shift), root, inside, shift, in_markup)


def hidden_matches(fragment: Fragment, document: Document, rule: Any) -> list[Span]:
    """What would match if each argument that shares its call's brackets had a pair of its own, as in `f((x for …))`."""
    kind = document.rules.bare_argument
    bare = [
        each
        for each in (fragment.root.find_all(kind=kind) if kind else ())
        if (call := each.parent()) and (arguments := call.field("arguments")) and span(arguments) == span(each)
    ]
    if not bare:
        return []
    # The root leaves out the blanks at the start.
    text = fragment.root.text().rjust(span(fragment.root).end)
    brackets = sorted(at for each in bare for at in (span(each).start, span(each).end - 1))
    doubled = "".join(text[first : last + 1] for first, last in pairwise([0, *brackets, len(text)]))
    added = [at + number for number, at in enumerate(brackets)]
    found = (span(each) for each in tree(doubled, document.language).find_all(rule))
    as_written = {Span(*(at - bisect_left(added, at) for at in each)) for each in found}
    return sorted(as_written - set(map(span, fragment.matches)))


def _real(document: Document, code: str, own: Span, shift: int) -> str:
    """With the stray bytes that the parser was spared."""
    return code[: own.start] + document.text[own.start + shift : own.end + shift] + code[own.end :]
