"""The text of every listed file: in memory up to a cap, and read again for each search beyond it."""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from jade_mcp import limits
from jade_mcp.index import disk
from jade_mcp.index.patterns import Pattern, whole_word
from jade_mcp.index.roles import is_prose
from jade_mcp.index.shards import Loaded, Match, Shard, load, matches_in, pack, searchable
from jade_mcp.workspace.workspace import Workspace

_REMEMBERED_WORDS = 128
_REMEMBERED_SIEVES = 3


class Counts(NamedTuple):
    """How many lines match in each file that has any, in path order, and how many text files were searched."""

    lines: dict[str, int]
    searched: int


class Contents:
    """The text of the listed files, kept current and searchable."""

    def __init__(self, workspace: Workspace) -> None:
        self._files = workspace.files
        self._root = str(workspace.root)
        self._shards: list[Shard] = []
        self._cursor: int | None = None
        self._room = limits.CONTENTS_IN_MEMORY_BYTES
        # An edit replaces one shard, so asking again for the same word scans only that one.
        self._words: WeakKeyDictionary[Shard, dict[str, list[str]]] = WeakKeyDictionary()
        self._sifted: WeakKeyDictionary[Shard, dict[str, Shard]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def load(self) -> None:
        """Read everything now, so that no search has to."""
        self._current()

    def data(self, path: str) -> bytes:
        """A listed file's text as replies show it, in UTF-8, ending with a newline. Empty for a binary."""
        shards = self._current()
        shard = shards[_shard_for(shards, path)] if shards else None
        if shard is None or (at := shard.position(path)) is None:
            return b""
        return (shard.file(at) if shard.resident else load(self._root, path)).data

    def search(self, pattern: Pattern) -> Iterator[Match]:
        """Every matching line, in path order."""
        for path in self.files_matching(pattern):
            yield from matches_in(path, self.data(path), pattern)

    def search_code(self, pattern: Pattern, word: str, sieve: str) -> Iterator[Match]:
        """As `search`, but not in prose. Each line that matches must hold `word`, and match the expression `sieve`.

        The lines that pass a sieve are kept, so a later search with the same one reads little.
        """
        needle, passing = word.encode("utf-8", "replace"), Pattern(sieve, regex=True)
        for shard in self._current():
            kept = self._sifted.setdefault(shard, {})
            if (lines := kept.get(sieve)) is None:
                if len(kept) >= _REMEMBERED_SIEVES:
                    kept.clear()
                lines = kept[sieve] = self._resident(shard).sifted(passing, lambda path: not is_prose(path))
            for at, _ in lines.holding(pattern, 0, len(lines.data)) if needle in lines.data else ():
                yield from matches_in(lines.paths[at], self.data(lines.paths[at]), pattern)

    def count(self, pattern: Pattern, wanted: Callable[[str], bool] | None = None) -> Counts:
        lines: dict[str, int] = {}
        searched = 0
        for shard, ranges, files in self._scan(wanted):
            searched += files
            for start, end in ranges:
                for at, line_start in shard.holding(pattern, start, end):
                    lines[shard.paths[at]] = pattern.count_lines(shard.data, line_start, shard.starts[at + 1])
        return Counts(lines, searched)

    def files_matching(self, pattern: Pattern, wanted: Callable[[str], bool] | None = None) -> list[str]:
        return [
            shard.paths[at]
            for shard, ranges, _ in self._scan(wanted)
            for start, end in ranges
            for at, _ in shard.holding(pattern, start, end)
        ]

    def files_with(self, word: str) -> list[str]:
        """The files that hold `word` as a whole identifier, in path order."""
        literal, exact = Pattern(word), whole_word(word)
        found: list[str] = []
        for shard in self._current():
            remembered = self._words.setdefault(shard, {}) if shard.resident else {}
            paths = remembered.get(word)
            if paths is None:
                if len(remembered) >= _REMEMBERED_WORDS:
                    remembered.clear()
                whole = self._resident(shard)
                paths = remembered[word] = [
                    whole.paths[at]
                    for at, line_start in whole.holding(literal, 0, len(whole.data))
                    if exact.first(whole.data, line_start, whole.starts[at + 1])[0] >= 0
                ]
            found += paths
        return found

    def verify(self, paths: Iterable[str]) -> bool:
        """Check these files against the disk and take in any change. True if none had changed."""
        shards = self._current()
        changed = set()
        for path in paths if shards else ():
            shard = shards[_shard_for(shards, path)]
            if (at := shard.position(path)) is not None and shard.stamps[at] != disk.stamp(self._root, path):
                changed.add(path)
        if changed:
            with self._lock:
                self._absorb(changed)
        return not changed

    def _scan(self, wanted: Callable[[str], bool] | None) -> Iterator[tuple[Shard, list[tuple[int, int]], int]]:
        for shard in self._current():
            if shard.resident or wanted is None or any(map(wanted, shard.paths)):
                whole = self._resident(shard)
                yield whole, *whole.ranges(wanted)

    def _resident(self, shard: Shard) -> Shard:
        return shard if shard.resident else Shard([load(self._root, path) for path in shard.paths])

    def _current(self) -> list[Shard]:
        with self._lock:
            if self._cursor is None:
                cursor = self._files.cursor
                self._shards = self._packed(load(self._root, path) for path in self._files.paths())
                self._cursor = cursor
            self._cursor, changed = self._files.changes_since(self._cursor)
            if changed:
                self._absorb(changed)
            return self._shards

    def _absorb(self, changed: Iterable[str]) -> None:
        shards = list(self._shards) or [Shard([])]
        touched: defaultdict[int, set[str]] = defaultdict(set)
        for path in changed:
            touched[_shard_for(shards, path)].add(path)
        for number in sorted(touched, reverse=True):
            self._room += len(shards[number].data)
            old = self._resident(shards[number])
            kept = [old.file(at) for at, path in enumerate(old.paths) if path not in touched[number]]
            fresh = [load(self._root, path) for path in touched[number] if path in self._files]
            shards[number : number + 1] = self._packed(sorted(kept + fresh))
        self._shards = shards

    def _packed(self, files: Iterable[Loaded]) -> list[Shard]:
        shards = []
        for group in pack(files):
            shards.append(Shard(group, resident=sum(len(file.data) for file in group) <= self._room))
            self._room -= len(shards[-1].data)
        return shards


class FixedContents:
    """Files from outside the listing, searched in the same way."""

    def __init__(self, files: Iterable[tuple[str, bytes]]) -> None:
        self._texts = {path: text for path, data in files if (text := searchable(path, data))}
        self.paths = list(self._texts)

    def data(self, path: str) -> bytes:
        return self._texts.get(path, b"")

    def count(self, pattern: Pattern, wanted: Callable[[str], bool] | None = None) -> Counts:
        paths = list(filter(wanted, self._texts))
        counts = ((path, pattern.count_lines(self._texts[path], 0, len(self._texts[path]))) for path in paths)
        return Counts({path: count for path, count in counts if count}, len(paths))


def _shard_for(shards: list[Shard], path: str) -> int:
    return bisect_right(shards, path, lo=1, key=lambda shard: shard.paths[0]) - 1
