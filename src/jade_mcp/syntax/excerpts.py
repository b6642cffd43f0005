"""A long text less the declarations that are far from some place in it, so that work on that place costs little.

What is left out is always a run of whole siblings. The first and last of each level stay, and so do the neighbours of
the place. They are the witnesses: an excerpt is trusted only if they parse there just as they do in the whole text.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.workspace.positions import Span, line_start

# A shorter run takes less time to parse than to leave out.
_SHORTEST_HOLE = 256


class Hole(NamedTuple):
    """Whole lines that are left out: `size` characters from `start`, and `lines` lines from `line`."""

    start: int
    size: int
    line: int
    lines: int


@dataclass(frozen=True)
class TextExcerpt:
    """`text` is the whole text without its `holes`, which are in order."""

    text: str
    holes: tuple[Hole, ...]

    @classmethod
    def around(cls, text: str, declarations: Sequence[Declaration], span: Span) -> "TextExcerpt":
        holes = tuple(_holes(text, declarations, span, 0))
        edges = [0, *(edge for hole in holes for edge in (hole.start, hole.start + hole.size)), len(text)]
        return cls("".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)), holes)

    def with_replaced(self, span: Span, new: str) -> "TextExcerpt":
        """The same excerpt of the whole text with `new` in place of the span, which no hole may touch."""
        start, end = self.inward_offset(span.start), self.inward_offset(span.end)
        size, lines = len(new) - (end - start), new.count("\n") - self.text.count("\n", start, end)
        holes = (
            hole._replace(start=hole.start + size, line=hole.line + lines) if hole.start >= span.end else hole
            for hole in self.holes
        )
        return TextExcerpt(self.text[:start] + new + self.text[end:], tuple(holes))

    def inward_offset(self, offset: int) -> int:
        return offset - sum(hole.size for hole in self.holes if hole.start < offset)

    def outward_offset(self, offset: int) -> int:
        for hole in self.holes:
            offset += hole.size if hole.start <= offset else 0
        return offset

    def outward_line(self, line: int) -> int:
        for hole in self.holes:
            line += hole.lines if hole.line <= line else 0
        return line

    def inward(self, declaration: Declaration) -> Declaration:
        """A declaration that has no hole before its name, as far as it takes to find it in the excerpt."""
        return declaration._replace(
            start=self.inward_offset(declaration.start),
            end=self.inward_offset(declaration.end),
            name_start=self.inward_offset(declaration.name_start),
        )

    def outward(self, each: Declaration) -> Declaration:
        """One of the excerpt's declarations, as it stands in the whole text."""
        offset, line = self.outward_offset, self.outward_line
        lines = line(each.line), line(each.first_line), line(each.last_line)
        offsets = offset(each.start), offset(each.end - 1) + 1, offset(each.name_start)
        body = each.body and Span(*map(offset, each.body))
        return Declaration(*each[:4], *lines, *offsets, body, each.depth, each.public)

    def split(self, declarations: Sequence[Declaration]) -> list[Sequence[Declaration]]:
        """The whole text's declarations in runs: those before the first hole, those in it, and so on."""
        offsets = (edge for hole in self.holes for edge in (hole.start, hole.start + hole.size))
        edges = [0, *(bisect_left(declarations, at, key=lambda each: each.start) for at in offsets), len(declarations)]
        return [declarations[start:end] for start, end in pairwise(edges)]

    def reads_as(self, own: Outline, whole: Outline) -> bool:
        """Whether its `own` outline is that of the whole text, less the holes."""
        kept = [_shape(each) for run in self.split(whole.declarations)[::2] for each in run]
        is_clean = not own.has_errors and not own.fallback and own.package == whole.package
        return is_clean and kept == [_shape(self.outward(each)) for each in own.declarations]


class Revision(NamedTuple):
    """A change to the `span` of a text, as an excerpt from before it and one from after, each with its own outline."""

    span: Span
    old: TextExcerpt
    new: TextExcerpt
    old_outline: Outline
    new_outline: Outline

    @property
    def is_contained(self) -> bool:
        """Whether the new excerpt parses, and every declaration that the change does not touch is as it was."""
        old, new = self.old_outline, self.new_outline
        if new.has_errors or new.fallback or new.package != old.package:
            return False
        start, end = map(self.old.inward_offset, self.span)
        size, lines = self._growth
        above = [each for each in old.declarations if each.end < start]
        below = [_moved(each, size, lines) for each in old.declarations if each.start > end]
        return {*map(_shape, above + below)} <= {*map(_shape, new.declarations)}

    def has_namesakes_in(self, whole: Outline) -> bool:
        """Whether something that was left out of the old text has the name of a declaration that has changed."""
        start, end = map(self.old.inward_offset, self.span)
        sides = (self.old_outline, end), (self.new_outline, end + self._growth[0])
        touched = {it[:2] for side, last in sides for it in side.declarations if it.start <= last and it.end >= start}
        return any(each[:2] in touched for run in self.old.split(whole.declarations)[1::2] for each in run)

    def applied_to(self, whole: Outline) -> Outline:
        """The new text's outline, given the old one's."""
        size, lines = self._growth
        runs = self.new.split([*map(self.new.outward, self.new_outline.declarations)])
        imports = [each._replace(line=self.new.outward_line(each.line)) for each in self.new_outline.imports]
        for number, (hole, run) in enumerate(
            zip(self.old.holes, self.old.split(whole.declarations)[1::2], strict=True)
        ):
            moves = hole.start >= self.span.end and (size or lines)
            runs[2 * number + 1] = [_moved(each, size, lines) for each in run] if moves else run
            inside = (each for each in whole.imports if hole.line <= each.line < hole.line + hole.lines)
            imports += [each._replace(line=each.line + lines) if moves else each for each in inside]
        declarations = tuple(each for run in runs for each in run)
        return replace(whole, declarations=declarations, imports=tuple(sorted(imports, key=lambda each: each.line)))

    @property
    def _growth(self) -> tuple[int, int]:
        return len(self.new.text) - len(self.old.text), self.new.text.count("\n") - self.old.text.count("\n")


def _holes(text: str, declarations: Sequence[Declaration], span: Span, depth: int) -> Iterator[Hole]:
    """`declarations` are those at `depth` in one container, each followed by what it encloses."""
    level = [number for number, each in enumerate(declarations) if each.depth == depth]
    first = bisect_left(level, span.start, key=lambda number: declarations[number].end)
    past = bisect_right(level, span.end, key=lambda number: declarations[number].start)
    kept = sorted(at for at in {0, *range(first - 1, past + 1), len(level) - 1} if level and 0 <= at < len(level))
    for at, following in zip(kept, [*kept[1:], len(level)], strict=False):
        number, after = level[at], level[at + 1] if at + 1 < len(level) else len(declarations)
        each = declarations[number]
        is_changed_whole = span.start <= each.name_start and span.end >= each.start
        if after > number + 1 and not each.body and not is_changed_whole:
            yield from _holes(text, declarations[number + 1 : after], span, depth + 1)
        if following > at + 1 and (hole := _hole(text, each, declarations[after], declarations[level[following]])):
            yield hole


def _hole(text: str, above: Declaration, first: Declaration, below: Declaration) -> Hole | None:
    """From `first` up to `below`, if both start their lines with the same indentation."""
    start, end = line_start(text, first.start), line_start(text, below.start)
    margin = text[start : first.start]
    if start < above.end or end - start < _SHORTEST_HOLE or margin.strip() or margin != text[end : below.start]:
        return None
    return Hole(start, end - start, first.first_line, below.first_line - first.first_line)


def _shape(declaration: Declaration) -> tuple[object, ...]:
    """All but whether it is public, which a distant statement may decide."""
    return declaration[:-1]


def _moved(each: Declaration, size: int, lines: int) -> Declaration:
    name, container, kind, signature, line, first, last, start, end, name_start, body, depth, public = each
    place = line + lines, first + lines, last + lines, start + size, end + size, name_start + size
    body = body and Span(body[0] + size, body[1] + size)
    return Declaration(name, container, kind, signature, *place, body, depth, public)
