"""The count behind every answer that may call itself complete."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import Literal, NamedTuple

from jade_mcp.errors import first_few

# A match is a use, another declaration's or prose. A whole file is a document with no code to matter, or was checked.
Fate = Literal["use", "other", "prose", "document", "checked"]


class Gap(NamedTuple):
    """What could matter to an answer and was not verified: a line, a whole file or, with no path, only a reason."""

    why: str
    path: str = ""
    line: int = 0


class Tally:
    """What became of everything that could matter to an answer. A file that nothing accounts for is unverified.

    `unseen` maps the files that could not be read to the reason.
    """

    def __init__(self, paths: Iterable[str] = (), unseen: Mapping[str, str] | None = None) -> None:
        self.counts: Counter[Fate] = Counter()
        # The names of which every match is accounted for, as those of a rename are.
        self.names: set[str] = set()
        # If the edit only moves declarations, whose users are all accounted for: the texts that it leaves.
        self.followed: dict[str, str | None] = {}
        self._expected = dict.fromkeys(paths, "not looked at")
        self._settled: set[str] = set()
        self._gaps = [Gap(why, path) for path, why in (unseen or {}).items()]

    def expect(self, paths: Iterable[str], why: str) -> None:
        """More files that could matter. `why` stands for those that are never accounted for."""
        self._expected |= dict.fromkeys(paths, why)

    def settle(self, fate: Fate, paths: Iterable[str]) -> None:
        """`paths` has a file once for each match."""
        for path in paths:
            self.counts[fate] += 1
            self._settled.add(path)

    def doubt(self, why: str, paths: Iterable[str] = ("",)) -> None:
        self._gaps += [Gap(why, path) for path in paths]

    def doubt_at(self, why: str, places: Iterable[tuple[str, int]]) -> None:
        self._gaps += [Gap(why, path, line) for path, line in places]

    def include(self, other: "Tally") -> None:
        self.counts += other.counts
        self.names |= other.names
        self._gaps += other.unverified

    @property
    def unverified(self) -> list[Gap]:
        """Each place once, with the first reason that was given for it."""
        accounted = self._settled | {gap.path for gap in self._gaps}
        forgotten = [Gap(why, path) for path, why in self._expected.items() if path not in accounted]
        first: dict[object, Gap] = {}
        for gap in (*self._gaps, *forgotten):
            first.setdefault((gap.path, gap.line) if gap.path else gap.why, gap)
        return list(first.values())

    @property
    def complete(self) -> bool:
        return not self.unverified

    def gaps(self, most: int = 4, besides: Container[tuple[str, int]] = ()) -> list[str]:
        """One clause for each reason, such as `a.html:3, b.html:9 and 2 more (why)`. A file is named once in it.

        `besides` are the paths and lines that the reply lists itself.
        """
        named: dict[str, dict[str, list[int]]] = {}
        for why, path, line in self.unverified:
            if (path, line) not in besides:
                named.setdefault(why, {}).setdefault(path, []).append(line)
        clauses = []
        for why, files in named.items():
            places = [_place(path, numbers) for path, numbers in files.items() if path]
            clauses.append(f"{first_few(places, most)} ({why})" if places else why)
        return clauses


def _place(path: str, lines: list[int]) -> str:
    numbers = [str(line) for line in sorted(lines) if line]
    return f"{path}:{','.join(numbers[:3])}{',…' if numbers[3:] else ''}" if numbers else path
