"""Which lines bear on some plain words, or on a search's matches, and what they need around them to be understood."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from jade_mcp.index.blocks import BLOCK_LINES, Blocks
from jade_mcp.index.folds import Folded, fold, is_code, outermost
from jade_mcp.index.query import parse_query
from jade_mcp.index.words import IDENTIFIER, terms_of
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.workspace.positions import Lines, indentation

# A declaration of up to this many lines is more use whole than cut.
WHOLE_LINES = 70
SHORT_LINES = 24  # nothing this short is taken apart
_FOCUSED_LINES = 140
_PASSAGE_LINES = 12
_OUTPUT_CHARACTERS = 4000
_OUTPUT_TAIL_LINES = 3
_HEADER_LINES = 8
_NEEDED_LINES, _MOST_NEEDED_LINES = 6, 30
_NAME_WEIGHT, _PARAGRAPH_WEIGHT = 6, 0.8
_K1, _B, _USUAL_LINES = 1.5, 0.5, 20
# A part is kept if it scores this share of the best one; or the lower share, if it has a word that those above lack.
_RUNNER_UP, _ALSO_RAN = 0.65, 0.4
_SHORTEST_PREFIX = 4
_NO_HIT = "no line holds a word of the focus"
_WORD = re.compile(rf"{IDENTIFIER.pattern}|\d+")


class _Part(NamedTuple):
    """Lines that are ranked as one: a declaration, or a paragraph between declarations."""

    lines: range
    declaration: Declaration | None = None


class _Words:
    """The words of a focus, and where a text has them."""

    def __init__(self, focus: str) -> None:
        query = parse_query(focus)
        self.names = query.names.keys()
        self._emphasis = query.terms | dict.fromkeys(re.findall(r"\b\d+\b", focus[:1000]), 1.0)
        self._in_word = cache(self._find_in_word)

    def found_in(self, text: str) -> list[str]:
        return [term for word in _WORD.findall(text) for term in self._in_word(word)]

    def weights(self, holders: Sequence[Iterable[str]]) -> dict[str, float]:
        """The fewer of `holders` have a term, the more it weighs."""
        counts = Counter(term for held in holders for term in set(held))
        return {term: self._emphasis[term] * math.log(1 + len(holders) / count) for term, count in counts.items()}

    def _find_in_word(self, word: str) -> list[str]:
        # Stemming leaves failure apart from failed, and config from configuration.
        own = terms_of(word) or (word,)
        return [term for term in self._emphasis if any(_alike(term, each) for each in own)]


def focused(lines: Lines, outline: Outline, wanted: range, focus: str, room: int, most_lines: int = 0) -> Folded:
    """The `wanted` lines, folded but for what bears on `focus`. `room` is for the signatures of the rest."""
    if len(wanted) <= SHORT_LINES:
        return fold(lines, outline, wanted, set(wanted))
    return in_context(lines, outline, wanted, bearing_on(lines, outline, wanted, focus, most_lines), room)


def bearing_on(lines: Lines, outline: Outline, wanted: range, focus: str, most_lines: int = 0) -> set[int]:
    words = _Words(focus)
    held = {number: words.found_in(lines.line(number)) for number in wanted}
    parts = list(_parts(lines, outline.declarations, wanted))
    weights = words.weights([[term for number in part.lines for term in held[number]] for part in parts])
    blocks, kept, left = Blocks(lines, wanted), set[int](), most_lines or _FOCUSED_LINES
    for part, is_named in _ranked(parts, held, words, weights):
        shown = set(part.lines)
        if len(part.lines) > (_FOCUSED_LINES if is_named else WHOLE_LINES):
            shown = _best_blocks(blocks, {number: held[number] for number in part.lines}, weights, WHOLE_LINES)
        elif not (part.declaration and part.declaration.depth):
            # It may lie in something that declares no name, such as a test that is a call with a callback.
            shown.update(blocks.openers(part.lines[0]), blocks.holding(part.lines[0]))
        if not kept or is_named or len(shown) <= left:
            kept |= shown
            left -= len(shown)
    return kept


def in_context(lines: Lines, outline: Outline, wanted: range, kept: set[int], room: int) -> Folded:
    """The `wanted` lines, folded but for the `kept` ones and what those need to be understood."""
    if not kept:
        return fold(lines, outline, wanted, _headers(lines, outline, {wanted[0]}), room)._replace(remark=_NO_HIT)
    kept = kept | _needed(lines, outline, wanted, kept)
    return fold(lines, outline, wanted, kept | _headers(lines, outline, kept), room)


def passages(lines: Lines, outline: Outline, wanted: range) -> list[range]:
    """All of the lines, in stretches that can be weighed alone: short parts are joined, and long ones cut."""
    starts = [wanted.start]
    for part in _parts(lines, outline.declarations, wanted):
        before = part.lines.start - starts[-1]
        if before >= _PASSAGE_LINES or (before and len(part.lines) >= _PASSAGE_LINES):
            starts.append(part.lines.start)
        starts += part.lines[:: math.ceil(len(part.lines) / math.ceil(len(part.lines) / WHOLE_LINES))][1:]
    return [range(start, stop) for start, stop in pairwise([*starts, wanted.stop])]


def around(lines: Lines, outline: Outline, wanted: range, matches: Iterable[int], shortest_fold: int) -> Folded:
    """The `wanted` lines, folded but for the blocks that hold the matching ones."""
    blocks = Blocks(lines, wanted)
    kept = {number for match in matches for number in blocks.around(match)}
    kept |= _headers(lines, outline, kept)
    for above, below in pairwise([wanted.start - 1, *sorted(kept.intersection(wanted)), wanted.stop]):
        if len(gap := range(above + 1, below)) < shortest_fold:
            kept.update(gap)
    return fold(lines, outline, wanted, kept)


def focus_output(text: str, focus: str, wanted: range | None = None) -> str:
    """A program's output, folded but for its last lines and those that bear on `focus`."""
    lines = Lines(text)
    wanted = wanted or range(1, lines.count + 1)
    if len(wanted) <= SHORT_LINES:
        return lines.slice(wanted.start, wanted.stop - 1)
    return folded_output(lines, wanted, bearing_in_output(lines, wanted, focus))


def bearing_in_output(lines: Lines, wanted: range, focus: str) -> set[int]:
    words = _Words(focus)
    held = {number: words.found_in(lines.line(number)) for number in wanted}
    most_lines = max(_OUTPUT_CHARACTERS * lines.count // len(lines.text), 1)
    return _best_blocks(Blocks(lines, wanted), held, words.weights(list(held.values())), most_lines)


def folded_output(lines: Lines, wanted: range, kept: set[int]) -> str:
    folded = fold(lines, Outline(()), wanted, kept.union(wanted[-_OUTPUT_TAIL_LINES:])).text
    return folded if kept else f"{_NO_HIT}\n{folded}"


def _alike(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return short == long or (len(short) >= _SHORTEST_PREFIX and len(long) - len(short) <= 3 and long.startswith(short))


def _parts(lines: Lines, declarations: Sequence[Declaration], wanted: range) -> Iterator[_Part]:
    """The lines, taken apart down to functions, short declarations and paragraphs."""
    reached = wanted.start
    for each in outermost(declarations, wanted.start, wanted.stop - 1):
        yield from _paragraphs(lines, range(reached, each.first_line))
        own = range(each.first_line, each.last_line + 1)
        is_whole = len(own) <= (WHOLE_LINES if is_code(each) else SHORT_LINES)
        members = [] if is_whole else [it for it in declarations if it.depth > each.depth and it.first_line in own]
        # A function with a closure or two is still one thing; one that only wraps others is not.
        is_wrapper = (
            sum(it.last_line - it.first_line + 1 for it in members if it.depth == each.depth + 1) > len(own) / 2
        )
        yield from _parts(lines, members, own) if is_wrapper or (members and not is_code(each)) else [_Part(own, each)]
        reached = own.stop
    yield from _paragraphs(lines, range(reached, wanted.stop))


def _paragraphs(lines: Lines, wanted: range) -> Iterator[_Part]:
    start = wanted.start
    for number in [*wanted, wanted.stop]:
        is_break = number == wanted.stop or not lines.line(number).strip()
        if is_break or number - start == BLOCK_LINES:
            if number > start:
                yield _Part(range(start, number))
            start = number + is_break


def _ranked(
    parts: list[_Part], held: dict[int, list[str]], words: _Words, weights: dict[str, float]
) -> Iterator[tuple[_Part, bool]]:
    """The parts that the focus names, then those that score best by BM25, then the best for each word still unmet."""
    scored = []
    for part in parts:
        name = part.declaration.name if part.declaration else ""
        counts = Counter(term for number in part.lines for term in held[number])
        counts.update(words.found_in(name) * _NAME_WEIGHT)
        damping = _K1 * (1 - _B + _B * max(len(part.lines), _NEEDED_LINES) / _USUAL_LINES)
        score = sum(weights.get(term, 0) * count / (count + damping) for term, count in counts.items())
        if score:
            scored.append((name in words.names, score if name else score * _PARAGRAPH_WEIGHT, part, counts.keys()))
    scored.sort(key=lambda entry: entry[:2], reverse=True)
    best = max((score for _, score, _, _ in scored), default=0)
    unmet = {term for term, weight in weights.items() if weight >= _RUNNER_UP * max(weights.values())}
    for is_named, score, part, terms in scored:
        if is_named or score >= _RUNNER_UP * best or (unmet & terms and score >= _ALSO_RAN * best):
            unmet -= terms
            yield part, is_named


def _best_blocks(blocks: Blocks, held: dict[int, list[str]], weights: dict[str, float], most_lines: int) -> set[int]:
    scores = {number: sum(weights.get(term, 0) for term in set(terms)) for number, terms in held.items() if terms}
    good_enough = max(scores.values(), default=0) * _RUNNER_UP
    kept: set[int] = set()
    met: set[str] = set()
    for number in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(kept) >= most_lines:
            break
        if scores[number] >= good_enough or not met.issuperset(held[number]):
            kept |= blocks.around(number)
            met.update(held[number])
    return kept


def _headers(lines: Lines, outline: Outline, kept: set[int]) -> set[int]:
    """The signature of each declaration that holds a kept line."""
    found: set[int] = set()
    for each in outline.declarations:
        if not kept.isdisjoint(range(each.first_line, each.last_line + 1)):
            opens = lines.number(max(each.body.start - 1, each.name_start)) if each.body else each.line
            found.update(range(each.line, min(opens + 1, each.line + _HEADER_LINES)))
    return found


def _needed(lines: Lines, outline: Outline, wanted: range, kept: set[int]) -> set[int]:
    """The imports, and the short constants, types and functions, that the kept lines name."""
    text = "".join(lines.slice(number, number) for number in sorted(kept))
    named = set(IDENTIFIER.findall(text))
    found = set()
    for imported in outline.imports:
        line, taken = lines.line(imported.line), {local for _, local in imported.names}
        if not indentation(line) and named & taken & set(IDENTIFIER.findall(line)):
            found.add(imported.line)
    scopes = {"", *(each.container for each in outline.declarations if each.line in kept)}
    namesakes = Counter(each.name for each in outline.declarations)
    for each in outline.declarations:
        own = range(each.first_line, each.last_line + 1)
        is_used = each.name in named and (f"{each.name}(" in text if is_code(each) else not each.depth)
        is_sure = namesakes[each.name] == 1 and each.container in scopes
        if is_used and is_sure and len(own) <= _NEEDED_LINES and len(found) < _MOST_NEEDED_LINES:
            found.update(own)
    return found.intersection(wanted)
