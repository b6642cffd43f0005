"""What a handler returns. The same value renders as text or as JSON, within a budget."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jade_mcp.workspace.source import Source

Certainty = Literal["exact", "structural", "approximate", "text fallback"]
Completeness = Literal["complete", "cut", "may be incomplete", "parse errors"]


class Provenance(NamedTuple):
    """How sure an answer is. `complete` turns to `cut` by itself when the budget or the limit cuts the reply."""

    certainty: Certainty
    source: str
    completeness: Completeness = "complete"


@dataclass(frozen=True)
class Item:
    """One entry of a reply: a `head` line, then a verbatim `body`.

    JSON shows `data`, which should hold all that `head` says, and the body as `text`. `brief` stands in for
    head and body when the first page cannot hold every item in full.
    """

    head: str
    body: str = ""
    data: Mapping[str, object] = field(default_factory=dict)
    brief: str = ""


@dataclass(frozen=True)
class Excerpt:
    """Lines of a file, which the caller then counts as having seen.

    `label(first, last)` makes the head for the lines that fit on a page. `body` replaces the plain lines,
    for a declaration that starts or ends inside one. JSON adds `path`, `startLine` and `endLine` to `data`.
    """

    source: Source
    first: int
    last: int
    label: Callable[[int, int], str]
    body: str | None = None
    data: Mapping[str, object] = field(default_factory=dict)
    brief: str = ""


@dataclass(frozen=True)
class Reply:
    """`headline` is line 1; left empty, the first item's head is. `notes` follow the items of the first page.

    `items` may be lazy, if `total` counts them. `limit` caps a page, not the answer. An item shown in brief
    comes again in full on a later page, unless `optional_detail`. A `durable` reply's handle outlives the revision.
    """

    headline: str
    items: Iterable[Item | Excerpt] = ()
    provenance: Provenance | None = None
    notes: Sequence[str] = ()
    data: Mapping[str, object] = field(default_factory=dict)
    unit: str = "items"
    total: int | None = None
    limit: int | None = None
    optional_detail: str = ""  # what a brief item lacks, such as "context"
    durable: bool = False
    refused: bool = False
    budget: int | None = None  # in tokens, where an argument other than `budget` sets it


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
