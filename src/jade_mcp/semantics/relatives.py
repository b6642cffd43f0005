"""A tree of declarations that call, extend or override one another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jade_mcp.index.lookup import kinds_meant
from jade_mcp.index.tally import Tally

TYPE_KINDS = frozenset(kind for word in ("type", "class", "interface") for kind in kinds_meant(word))
UNCONFIRMED = "unconfirmed"
ANONYMOUS = "(anonymous)"


@dataclass
class Relative:
    """One row of the tree. `lines` are those of its calls, or of its declaration."""

    path: str
    lines: list[int]
    name: str
    remark: str = ""
    below: list["Relative"] = field(default_factory=list)

    @property
    def identity(self) -> tuple[str, str, int]:
        """The same for the rows of one declaration, which may be reached in several ways."""
        return self.path, self.name, self.lines[0] if self.name == ANONYMOUS else 0


@dataclass
class Relatives:
    """The tree under one declaration, and what could not be verified of it. `source` names who resolved the names."""

    source: str
    exact: bool
    top: list[Relative] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)


def flattened(relatives: Sequence[Relative]) -> Iterator[tuple[int, Relative]]:
    """Each with its depth from 1, and followed by those below it."""
    pending = [(1, each) for each in reversed(relatives)]
    while pending:
        depth, each = pending.pop()
        yield depth, each
        pending += ((depth + 1, inner) for inner in reversed(each.below))
