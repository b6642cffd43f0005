"""Fits a reply into a budget, a page at a time. The pages together are the whole answer."""

import itertools
import threading
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace

from jade_mcp.tools.rendering import Format, JsonFormat, Page, clip, size
from jade_mcp.tools.reply import Excerpt, Fields, Item, Reply, counted
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown

# No reply is cut with a longer footer than one that says this.
_LONGEST_FOOTER = "99,999 of 99,999,999 {unit}, 99 in brief"
_MID_LINE = "cut inside a line"


class Backlog:
    """A reply's items, drawn from their iterator only as pages need them."""

    def __init__(self, reply: Reply, leading: Iterable[Item] = ()) -> None:
        items = reply.items if reply.total is not None or isinstance(reply.items, Sized) else list(reply.items)
        self.reply = reply
        self._drawn: list[Item | Excerpt] = list(leading)
        self.leading = len(self._drawn)
        self.total = len(items) if reply.total is None and isinstance(items, Sized) else reply.total or 0
        self._rest = iter(items)
        self._lock = threading.Lock()

    def get(self, number: int) -> Item | Excerpt | None:
        with self._lock:
            self._drawn += itertools.islice(self._rest, max(number + 1 - len(self._drawn), 0))
            return self._drawn[number] if number < len(self._drawn) else None


@dataclass(frozen=True)
class PageStart:
    """Where a page starts: an item, and how many characters of its body were shown already."""

    backlog: Backlog
    number: int = 0
    offset: int = 0
    opening: bool = False


@dataclass
class Filled:
    """A page, where the next one starts, and what it quotes."""

    page: Page
    following: PageStart | None = None
    seen: list[tuple[Source, int, int]] = field(default_factory=list)


def first_place(reply: Reply, budget: int) -> PageStart:
    if sum(size(note) + 4 for note in reply.notes) <= budget // 4:
        return PageStart(Backlog(reply), opening=True)
    # Notes too long to ride on one page are paged like the rest.
    return PageStart(Backlog(replace(reply, notes=()), [Item(note) for note in reply.notes]), opening=True)


def fill(place: PageStart, budget: int, layout: Format) -> Filled:
    """The page that starts at `place`, in at most `budget` bytes."""
    backlog, reply = place.backlog, place.backlog.reply
    frame = _frame(place, budget, layout)
    limit = reply.limit and reply.limit + max(backlog.leading - place.number, 0)

    room = budget - _overhead(frame, layout, place)
    pieces = list(_fitting(place, room, limit, layout))
    if backlog.get(place.number + len(pieces)) is None:
        return _finish(frame, place, pieces, None)

    footer = _LONGEST_FOOTER.format(unit=reply.unit)
    room = budget - _overhead(replace(frame, cut=footer, handle="c99999"), layout, place)
    pieces = list(_fitting(place, room, limit, layout))
    if len(pieces) != limit and (place.opening or reply.optional_detail) and not place.offset:
        shortened = _shortened(frame, place, room, limit, layout, len(pieces))
        if shortened:
            return shortened
    if pieces:
        return _finish(frame, place, pieces, PageStart(backlog, place.number + len(pieces)))
    return _split(frame, place, room, layout)


def _frame(place: PageStart, budget: int, layout: Format) -> Page:
    reply, opening = place.backlog.reply, place.opening
    first = place.backlog.get(place.number)
    headline = reply.headline if opening else "" if isinstance(first, Excerpt) else "continued"
    frame = Page(clip(headline, budget // 3), reply.provenance if opening else None, total=place.backlog.total)
    if not opening:
        return frame
    full = replace(frame, notes=reply.notes, data=reply.data)
    if not isinstance(layout, JsonFormat) or size(layout.render(full)) <= budget * 3 // 4 or first is None:
        return full if size(layout.render(full)) <= budget else replace(frame, notes=reply.notes)
    return replace(frame, headline=clip(headline, budget // 8), notes=reply.notes)


def _overhead(frame: Page, layout: Format, place: PageStart) -> int:
    first = place.backlog.get(place.number)
    if first is None:
        return 0
    # JSON repeats the first head as its summary, and wraps the items.
    probe = Item("" if frame.headline else _piece(first, place.offset).head or "…")
    return size(layout.render(replace(frame, pieces=[probe]))) - layout.cost(probe) + 4


def _fitting(place: PageStart, room: int, limit: int | None, layout: Format, brief: bool = False) -> Iterator[Item]:
    for index in range(limit) if limit else itertools.count():
        item = place.backlog.get(place.number + index)
        if item is None:
            return
        piece = _brief(item) if brief and item.brief else _piece(item, 0 if index else place.offset)
        room -= layout.cost(piece) if len(piece.body) <= room else room + 1
        if room < 0:
            return
        yield piece


def _shortened(
    frame: Page, place: PageStart, room: int, limit: int | None, layout: Format, whole: int
) -> Filled | None:
    """More items at less detail: all that fit in brief, then in full from the top while there is room."""
    backlog, detail = place.backlog, place.backlog.reply.optional_detail
    pieces = list(_fitting(place, room, limit, layout, brief=True))
    if not detail:
        # The best item matters more than a list of the others.
        while len(pieces) > 1 and whole and _upgrade_cost(place, 0, pieces, layout) > _spare(room, pieces, layout):
            pieces.pop()
    if len(pieces) <= max(whole, 0 if detail else 1):
        return None
    spare, full = _spare(room, pieces, layout), 0
    while full < len(pieces) and (extra := _upgrade_cost(place, full, pieces, layout)) <= spare:
        pieces[full] = _piece(_item(place, full), 0)
        spare, full = spare - extra, full + 1
    following = PageStart(backlog, place.number + (len(pieces) if detail else full))
    filled = _finish(frame, place, pieces, following, in_full=full)
    lacking = f"{detail} dropped" if detail else f"{len(pieces) - full} in brief"
    filled.page = replace(filled.page, cut=", ".join(filter(None, [filled.page.cut, lacking])))
    return filled


def _spare(room: int, pieces: list[Item], layout: Format) -> int:
    return room - sum(map(layout.cost, pieces))


def _upgrade_cost(place: PageStart, index: int, pieces: list[Item], layout: Format) -> int:
    return layout.cost(_piece(_item(place, index), 0)) - layout.cost(pieces[index])


def _split(frame: Page, place: PageStart, room: int, layout: Format) -> Filled:
    """As much of one oversized item as fits: whole lines, unless a single line is too long."""
    item = _item(place, 0)
    body = _body(item)
    bare = layout.cost(_piece(item, place.offset, place.offset + 1)) > room * 3 // 4

    def part(end: int) -> Item:
        piece = _piece(item, place.offset, end)
        return Item(clip(piece.head, room // 3), piece.body) if bare else piece

    low, high = min(place.offset + 1, len(body)), min(len(body), place.offset + max(room, 1))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if layout.cost(part(middle)) <= room else (low, middle - 1)
    end = low if low == len(body) else body.rfind("\n", place.offset, low) + 1 or low
    following = (
        PageStart(place.backlog, place.number + 1) if end == len(body) else replace(place, offset=end, opening=False)
    )
    piece = part(end)
    filled = _finish(frame, place, [piece], following, in_full=0)
    if isinstance(item, Excerpt):
        filled.seen += item.shown(*_line_range(item, body, place.offset, end))
    if end < len(body):
        rest = body.count("\n", end, len(body) - 1) + 1
        cut = counted(rest, "more line") if body[end - 1] == "\n" else _MID_LINE
        others = place.backlog.total + place.backlog.leading - place.number - 1
        if others > 0:
            cut += f", then {others:,} more {place.backlog.reply.unit}"
        filled.page = replace(filled.page, cut=cut)
    return filled


def _finish(
    frame: Page, place: PageStart, pieces: list[Item], following: PageStart | None, in_full: int | None = None
) -> Filled:
    backlog = place.backlog
    if following and following.backlog.get(following.number) is None:
        following = None
    page = replace(frame, pieces=pieces)
    if following:
        shown = max(place.number + len(pieces) - backlog.leading, 0)
        page = replace(page, cut=f"{shown:,} of {backlog.total:,} {backlog.reply.unit}")
        if page.provenance and page.provenance.completeness == "complete":
            page = replace(page, provenance=page.provenance._replace(completeness="cut"))
    quoted = (_item(place, index) for index in range(len(pieces) if in_full is None else in_full))
    seen = [lines for it in quoted if isinstance(it, Excerpt) for lines in it.shown(it.first, it.last)]
    return Filled(page, following, seen)


def _item(place: PageStart, index: int) -> Item | Excerpt:
    item = place.backlog.get(place.number + index)
    assert item is not None
    return item


def _body(item: Item | Excerpt) -> str:
    if isinstance(item, Item):
        return item.body or item.head
    return as_shown(item.source.lines.slice(item.first, item.last)) if item.body is None else item.body


def _line_range(item: Excerpt, body: str, start: int, end: int) -> tuple[int, int]:
    first = item.line_of(body.count("\n", 0, start))
    return first, item.last if end >= len(body) else item.line_of(body.count("\n", 0, end - 1) + 1) - 1


def _piece(item: Item | Excerpt, start: int, end: int | None = None) -> Item:
    if isinstance(item, Item) and not start and end is None:
        return item
    body = _body(item)
    end = len(body) if end is None else end
    if isinstance(item, Item):
        return Item(item.head if item.body and not start else "", body[start:end], item.data if item.body else None)
    first, last = _line_range(item, body, start, end)
    return Item(item.label(first, last), body[start:end], _placed(item, first, last), file=item.source.path)


def _brief(item: Item | Excerpt) -> Item:
    if isinstance(item, Item):
        return Item(item.brief, data=item.data, file=item.file)
    return Item(item.brief, data=_placed(item, item.first, item.last), file=item.source.path)


def _placed(excerpt: Excerpt, first: int, last: int) -> Fields:
    fields = {**(excerpt.data or {}), "path": excerpt.source.path, "startLine": first, "endLine": last}
    folded = [f"{top}-{bottom}" for top, bottom in excerpt.folds if first <= top <= last]
    return fields | {"folded": folded} if folded else fields
