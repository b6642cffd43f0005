"""What a language's rules for adding and dropping imports are given, and what they answer."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple

from jade_mcp.editing.sketch import Sketch
from jade_mcp.editing.statements import NameUse
from jade_mcp.semantics.callers import kinship
from jade_mcp.syntax.model import Import
from jade_mcp.workspace.positions import Span

_FILES_ASKED_FOR_A_HABIT = 120
_CLEAR_LEAD = 3


class Ground(IntEnum):
    """Why an import is a candidate, the best reason first."""

    STANDARD_MODULE = 0
    HABIT = 1
    DECLARED = 2


class ImportChoice(NamedTuple):
    """One way to import a name. `files` says how many files do it so."""

    statement: str
    ground: Ground
    files: int
    take: Callable[[], None]


def clear_favourite(choices: Sequence[ImportChoice]) -> ImportChoice | None:
    first, *others = choices
    is_clear = not others or first.ground < others[0].ground or first.files >= _CLEAR_LEAD * max(others[0].files, 1)
    return first if is_clear else None


class ImportRules:
    """Mends the imports of one file in a sketch."""

    languages: ClassVar[tuple[str, ...]]
    # Whether only a server can tell a name that needs an import from one that is global.
    has_globals: ClassVar[bool] = False
    # Whether the server is asked about a name that the rules have no source for.
    trusts_server: ClassVar[bool] = True
    # False if only the server can say which names are missing.
    finds_missing: ClassVar[bool] = True
    # A pattern for the first line of a declaration that code can use without naming it.
    used_unnamed: ClassVar[str] = "(?!)"

    def __init__(self, sketch: Sketch, path: str) -> None:
        self.sketch, self.path = sketch, path

    def unbound(self) -> Mapping[str, Sequence[NameUse]]:
        """The names that the file uses, and neither declares nor imports."""
        raise NotImplementedError

    def candidates(self, name: str, uses: Sequence[NameUse]) -> Iterator[ImportChoice]:
        raise NotImplementedError

    def unused(self) -> dict[str, int]:
        """The imported names that nothing needs, each with its offset."""
        raise NotImplementedError

    def unnamed(self) -> dict[str, int]:
        """Like `unused`, for those that are so unless their declaration matches `used_unnamed`."""
        return {}

    def suspects(self, text: str) -> list[Span]:
        """Where to ask the server for an import, if it reports no problem for a name that lacks one."""
        return []

    def drop(self, names: Sequence[str]) -> None:
        raise NotImplementedError

    def choices(self, name: str, uses: Sequence[NameUse]) -> list[ImportChoice]:
        """As a person would rank them."""
        found = list(self.candidates(name, uses))
        counts = Counter(each.statement for each in found if each.ground is Ground.HABIT)
        ranked = sorted(found, key=lambda each: (each.ground, -counts[each.statement]))
        firsts = {each.statement: each._replace(files=counts[each.statement]) for each in reversed(ranked)}
        return [firsts[each] for each in dict.fromkeys(each.statement for each in ranked)]

    def near(self, name: str) -> list[str]:
        """The nearest other files of this language that hold the name."""
        paths = sorted(self.sketch.holding(name), key=lambda each: (-kinship(each, [self.path]), each))
        paths = [each for each in paths if each != self.path][:_FILES_ASKED_FOR_A_HABIT]
        return [each for each in paths if self.sketch.language(each) in self.languages]

    def habits(self, name: str) -> Iterator[tuple[str, Import, str]]:
        """Each import by which another file binds the name: the file, the import, and what it takes."""
        for path in self.near(name):
            for each in self.sketch.outline(path).imports:
                yield from ((path, each, taken) for taken, local in each.names if local == name)

    def declaring(self, name: str) -> Iterator[str]:
        for path in self.near(name):
            if any(each.name == name and not each.depth for each in self.sketch.outline(path).declarations):
                yield path
