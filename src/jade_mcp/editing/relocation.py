"""What a language's rules for moving code are given, and what they answer."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from posixpath import basename, dirname
from typing import ClassVar, NamedTuple

from jade_mcp.editing.splicing import Splice, spliced
from jade_mcp.index.imports.model import ImportTarget, SourceSet
from jade_mcp.index.layout import PathTable
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.callers import module_name
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import outline
from jade_mcp.syntax.parsing import Parsed, parse


class Remark(NamedTuple):
    """Something about a place, in words. With no offset it is about the whole file."""

    path: str
    offset: int | None
    why: str


class Relocation:
    """A file or folder on its way from `path` to `to`, and the edits that follow it.

    Paths and offsets are those from before the move, except in `after()`.
    """

    def __init__(self, path: str, to: str, before: SourceSet, holding: Callable[[str], list[str]]) -> None:
        self.path, self.to, self.before, self.holding = path, to, before, holding
        self.is_folder = path not in before.listing
        self._places: dict[str, str] = {}
        self.moves: dict[str, str] = {}  # file by file
        self.take_along(path, to)
        self.splices: defaultdict[str, list[Splice]] = defaultdict(list)
        # New files that the move needs. Each is made only if no later step of the edit has made it.
        self.additions: dict[str, str] = {}
        self.notes: list[str] = []
        self.broken: list[Remark] = []
        self.doubts: list[Remark] = []
        self._understood: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

    def take_along(self, path: str, to: str) -> None:
        self._places[path] = to
        self.moves |= {each: self.now(each) for each in self.before.listing.paths if is_under(each, path)}

    def now(self, path: str) -> str:
        """Where a file or folder is after the move."""
        return next((to + path[len(old) :] for old, to in self._places.items() if is_under(path, old)), path)

    def destination(self, target: ImportTarget) -> ImportTarget:
        """What an import of `target` must lead to afterwards."""
        return target._replace(path=self.now(target.path))

    def leaves_its_folder(self, path: str) -> bool:
        return dirname(path) != dirname(self.now(path))

    @property
    def word(self) -> str:
        """The word by which other files name what moves."""
        return module_name(self.path) or module_name(basename(self.path).lstrip("."))

    @property
    def name(self) -> str:
        """The whole name that `word` is the end of, such as `progress-bar`."""
        stems = (part.partition(".")[0] for part in reversed(self.path.split("/")))
        return next((stem for stem in stems if stem.endswith(self.word)), self.word)

    def concerned(self, *words: str) -> list[str]:
        """The files that move, or that hold the old name, the new one or one of `words`."""
        names = {self.word, module_name(self.to), *words}
        return sorted({*self.moves, *(path for name in names for path in self.holding(name))})

    def language(self, path: str) -> str:
        """The language of the file's code; empty if Jade knows none."""
        found = language_of(path, self.before.text(path))
        return (found.guest or found.name) if found else ""

    def replace(self, path: str, start: int, end: int, text: str) -> None:
        if self.before.text(path)[start:end] != text and Splice(start, end, text) not in self.splices[path]:
            self.splices[path].append(Splice(start, end, text))
        self.understand(path, start, end)

    def understand(self, path: str, start: int, end: int) -> None:
        """The rules know what this stretch means, so a match of the old name in it is not reported as left."""
        self._understood[path].append((start, end))

    def is_understood(self, path: str, offset: int) -> bool:
        return any(start <= offset < end for start, end in self._understood.get(path, ()))

    def after(self) -> SourceSet:
        """The tree as the move and the edits so far leave it."""
        origins = {self.now(path): path for path in self.before.listing.paths}
        edits = {path: list(splices) for path, splices in self.splices.items()}

        @cache
        def text(path: str) -> str:
            if path not in origins:
                return self.additions.get(path, "")
            old = self.before.text(origins[path])
            return spliced(old, edits[origins[path]]) if origins[path] in edits else old

        @cache
        def outline_of(path: str) -> Outline:
            as_it_was = path in origins and origins[path] not in edits
            return self.before.outline(origins[path]) if as_it_was else outline(path, text(path))

        return SourceSet(PathTable(sorted({*origins, *self.additions})), text, outline_of)


class MoveRules:
    """Keeps one language's imports right when code moves. A language with none leaves that to its server."""

    languages: ClassVar[tuple[str, ...]]
    # A pattern for code whose meaning depends on the folder of its file.
    knows_its_place: ClassVar[str] = "(?!)"

    def __init__(self, move: Relocation) -> None:
        self.move = move
        self.moved = [path for path in move.moves if move.language(path) in self.languages]

    def follow(self) -> None:
        """Add the edits to `move`, check the result, and add whatever is broken or in doubt. Called for any file."""
        raise NotImplementedError

    def names_in_strings(self) -> Iterable[str]:
        """Patterns for how a string or a setting names what moves, other than by its path. The surest comes first."""
        return ()

    def parsed(self, path: str) -> Parsed | None:
        """None for a file that no grammar may read, which is then in doubt."""
        parsed = parse(path, self.move.before.text(path))
        if isinstance(parsed, str):
            self.move.doubts.append(Remark(path, None, parsed))
            return None
        return parsed

    def own(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.move.language(path) in self.languages]
