"""What a language's rules for moving a declaration are given, and what they answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from jade_mcp.editing.relocation import Remark
from jade_mcp.editing.sketch import Sketch
from jade_mcp.editing.splicing import Splice, spliced
from jade_mcp.editing.statements import NameUse, removal, whole_lines
from jade_mcp.errors import Unsafe
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import text_of
from jade_mcp.workspace.positions import Span, line_number

ANOTHER_FILE = "Choose another file, or rename one of the two first."
_EFFECTS_NAMED = 4


class Load(NamedTuple):
    """An import that takes effect as soon as its file is loaded. `name` is what it takes, if only one name."""

    target: str
    line: int
    name: str = ""


class TransferRules:
    """Moves top-level declarations from `path` to `to` in a sketch, and makes their users follow.

    One object makes one attempt. What cannot be done is refused with `Unsafe`.
    """

    languages: ClassVar[tuple[str, ...]]

    def __init__(self, sketch: Sketch, path: str, to: str, names: Sequence[str]) -> None:
        self.sketch, self.path, self.to = sketch, path, to
        # Grows by the names that cannot be parted from these.
        self.names = list(names)
        # What the moved code uses of the declarations that stay, each with whether it is a helper that may go along.
        self.needs: dict[str, bool] = {}
        # The names that had to change, each with its new one.
        self.renamed: dict[str, str] = {}
        self.notes: list[str] = []

    def carry_out(self) -> None:
        raise NotImplementedError

    def loads(self, tree: SourceSet, path: str) -> Iterable[Load]:
        raise NotImplementedError

    def loosen(self, path: str, target: str, boldly: bool) -> bool:
        """Have `path` no longer load `target` at once, if that can be done. `boldly` allows imports in functions."""
        return False

    def survives(self, cycle: Sequence[str]) -> bool:
        """Whether the files still load, on a cycle that was there before the move and now has another import."""
        return False

    def doubts(self) -> Iterable[Remark]:
        """What may have broken where no checker looks. Offsets are those of the sketch as it is now."""
        return ()

    def old_addresses(self) -> Iterable[tuple[str, str]]:
        """How a string or a document may name what is no longer there: a word to look for, and a pattern."""
        return ()

    def own(self, paths: Iterable[str]) -> list[str]:
        return [path for path in dict.fromkeys(paths) if self.sketch.language(path) in self.languages]

    def holders(self) -> list[str]:
        """The files of this language that hold one of the names."""
        return self.own(path for name in self.names for path in self.sketch.holding(name))

    def is_only_a_part(self, uses: Sequence[NameUse]) -> bool:
        """Whether the code is built from this name as it loads, and no other file has a use for it."""
        is_built_in = any(not (each.function or each.is_type) for each in uses)
        return is_built_in and not self.is_used_elsewhere(uses[0].name)

    def is_used_elsewhere(self, name: str) -> bool:
        return self.own(self.sketch.holding(name)) != [self.path]

    def refusal(self, path: str, offset: int, why: str, *steps: str) -> Unsafe:
        line = line_number(self.sketch.text(path), offset)
        return Unsafe(f"cannot move {self.names[0]}: {why} ({path}:{line})", *steps or ["Move it by hand."])

    def matches(self, paths: Iterable[str], pattern: str, why: str) -> Iterator[Remark]:
        for path in paths:
            yield from (Remark(path, each.start(), why) for each in re.finditer(pattern, self.sketch.text(path)))

    def effects_around(
        self, parsed: Parsed, spans: Sequence[Span], uses: Sequence[NameUse], effect: re.Pattern[str]
    ) -> tuple[list[str], list[str]]:
        """The first lines of the statements with an `effect` that stay, above the code and below it.

        They matter only if the code runs something as it loads.
        """
        if all(each.function or each.is_type for each in uses):
            return [], []
        lines = {parsed.span(each).start: text_of(each).partition("\n")[0] for each in parsed.root.named_children}
        found = {
            at: line
            for at, line in lines.items()
            if effect.match(line) and not any(start <= at < end for start, end in spans)
        }
        above = [line for at, line in found.items() if at < spans[0].start]
        return above, list(found.values())[len(above) :]

    def reordered(self, effects: tuple[list[str], list[str]]) -> Iterator[Remark]:
        """The old file now runs either wholly after the moved code, or wholly before it."""
        tree, (above, below) = self.sketch.tree, effects
        comes_first = any(each.target == self.path for each in self.loads(tree, self.to))
        for line in (below if comes_first else above)[:_EFFECTS_NAMED]:
            why = f"now runs {'before' if comes_first else 'after'} {self.names[0]} is made"
            yield Remark(self.path, self.sketch.text(self.path).find(f"\n{line}") + 1, why)

    def cut(self, spans: Sequence[Span], changes: Sequence[Splice], gap: str, path: str = "") -> str:
        """Take the spans out of the old file, and give their text with `changes` made. `gap` parts those apart."""
        path = path or self.path
        text, pieces, done = self.sketch.text(path), [], None
        for start, end in spans:
            inside = [Splice(a - start, b - start, new) for a, b, new in changes if start <= a <= b <= end]
            if done is not None:
                pieces.append(gap if text[done:start].strip() else text[done:start])
            pieces.append(spliced(text[start:end], inside))
            done = end
        for span in reversed(spans):
            self.sketch.edit(path, [removal(self.sketch.parsed(path), self.sketch.text(path), span)])
        return "".join(pieces)

    def landing(self, parsed: Parsed, uses: Sequence[NameUse], needed: Sequence[int], last: int) -> int:
        """Where the code goes: above its first use, below the offsets that it `needed` as it loads, or at `last`."""

        def lines_around(offset: int) -> Span:
            holder = next(each for each in parsed.root.children if parsed.span(each).end > offset)
            return whole_lines(parsed, holder)

        floor = max((lines_around(offset).end for offset in needed), default=0)
        if early := next(
            (each for each in uses if each.span.start < floor and not (each.function or each.is_type)), None
        ):
            raise self.refusal(self.to, early.span.start, f"{early.name} is used before what it needs is declared")
        return max(floor, min([last, *(lines_around(each.span.start).start for each in uses if not each.is_type)]))
