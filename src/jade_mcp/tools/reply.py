"""What a handler returns. A client reads its typed fields, or has it rendered as text or JSON within a budget."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, Never

from typing_extensions import TypeVar

from jade_mcp.workspace.source import Source

Certainty = Literal["exact", "structural", "approximate", "text fallback"]
Completeness = Literal["complete", "cut", "may be incomplete", "parse errors"]

# A tool names a TypedDict for its result, and one for its entries. Their keys are the fields of its JSON.
Fields = Mapping[str, object]
Result = TypeVar("Result", bound=Fields, covariant=True, default=Fields)
Entry = TypeVar("Entry", bound=Fields, covariant=True, default=Fields)


class Provenance(NamedTuple):
    """How sure an answer is. `complete` turns to `cut` by itself when the budget or the limit cuts the reply."""

    certainty: Certainty
    source: str
    completeness: Completeness = "complete"


@dataclass(frozen=True)
class Item(Generic[Entry]):
    """One entry of a reply: a `head` line, then a verbatim `body`.

    JSON shows `data`, which should hold all that `head` says, and the body as `text`. `brief` stands in for
    head and body when the first page cannot hold every item in full. An item that is only prose has no `data`.
    `file` is the path that opens its head, which a terse reply gives once for a run of such items.
    """

    head: str
    body: str = ""
    data: Entry | None = None
    brief: str = ""
    file: str = ""


@dataclass(frozen=True)
class Excerpt(Generic[Entry]):
    """Lines of a file, which the caller then counts as having seen.

    `label(first, last)` makes the head for the lines that fit on a page. `body` replaces the plain lines,
    for a declaration that starts or ends inside one. A page sets `path`, `startLine` and `endLine` in `data`.
    Each of `folds` is a first and a last line that one line of `body` stands for. Those do not count as seen.
    """

    source: Source
    first: int
    last: int
    label: Callable[[int, int], str]
    body: str | None = None
    data: Entry | None = None
    brief: str = ""
    folds: Sequence[tuple[int, int]] = ()

    def line_of(self, row: int) -> int:
        """The first line of the file that this row of the body, counted from 0, stands for."""
        line = self.first + row
        for first, last in self.folds:
            if first < line:
                line += last - first
        return line

    def shown(self, first: int, last: int) -> Iterator[tuple[Source, int, int]]:
        """The stretches of these lines that are not folded."""
        for top, bottom in self.folds:
            if first < top <= last:
                yield self.source, first, top - 1
            if first <= top <= last:
                first = bottom + 1
        if first <= last:
            yield self.source, first, last


@dataclass(frozen=True)
class Reply(Generic[Result, Entry]):
    """`headline` is line 1; left empty, the first item's head is. `notes` follow the items of the first page.

    `items` may be lazy, if `total` counts them. `limit` caps a page, not the answer. An item shown in brief
    comes again in full on a later page, unless `optional_detail`. A `durable` reply's handle outlives the revision.
    """

    headline: str
    items: Iterable[Item[Entry] | Excerpt[Entry]] = ()
    provenance: Provenance | None = None
    notes: Sequence[str] = ()
    data: Result | None = None
    unit: str = "items"
    total: int | None = None
    limit: int | None = None
    optional_detail: str = ""  # what a brief item lacks, such as "context"
    durable: bool = False
    refused: bool = False
    budget: int | None = None  # in tokens, where an argument other than `budget` sets it


def completeness(complete: bool) -> Completeness:
    return "complete" if complete else "may be incomplete"


def prose(lines: Iterable[str]) -> list[Item[Never]]:
    return [Item(line) for line in lines]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dotted(*parts: str) -> str:
    """The parts that are not empty, as one line of a reply."""
    return " · ".join(filter(None, parts))
