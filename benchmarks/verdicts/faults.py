"""One-line faults, drawn from a project's source in a seeded order."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

_OPPOSITES = [(" == ", " != "), (" === ", " !== "), (" && ", " || "), (" is None", " is not None"), (" < ", " >= ")]
_OPPOSITES += [("return true", "return false"), ("return True", "return False"), (" + 1", " - 1")]
_SWAPS = [*_OPPOSITES, *((second, first) for first, second in _OPPOSITES)]
_STATEMENT = re.compile(r"\s*(?:\} else )?(?:if|elif|return)\b")


class Fault(NamedTuple):
    path: str
    line: int
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.old.strip()!r} to {self.new.strip()!r}"

    def applied_to(self, source: bytes) -> bytes:
        lines = source.split(b"\n")
        lines[self.line - 1] = lines[self.line - 1].replace(self.old.encode(), self.new.encode(), 1)
        return b"\n".join(lines)


def draw(root: Path, paths: Sequence[str], seed: int) -> Iterator[Fault]:
    """The files take turns, so that one large file does not get every fault."""
    chance = random.Random(seed)
    by_file = [faults for path in sorted(paths) if (faults := list(_possible(root, path)))]
    chance.shuffle(by_file)
    while by_file := [faults for faults in by_file if faults]:
        for faults in by_file:
            yield faults.pop(chance.randrange(len(faults)))


def _possible(root: Path, path: str) -> Iterator[Fault]:
    for number, line in enumerate((root / path).read_bytes().decode(errors="replace").split("\n"), 1):
        if _STATEMENT.match(line):
            yield from (Fault(path, number, old, new) for old, new in _SWAPS if old in line)
