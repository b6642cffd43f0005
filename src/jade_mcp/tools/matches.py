"""A search's matches as the items of a reply: line by line, or as the declarations that hold them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypedDict

from jade_mcp.errors import JadeError, first_few
from jade_mcp.index.blocks import Blocks
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.focus import WHOLE_LINES, around
from jade_mcp.index.folds import is_code, line_range
from jade_mcp.index.roles import Role, is_test, precedence, role_of
from jade_mcp.index.search import TextSearch
from jade_mcp.index.shards import Match
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.tools.base import Call
from jade_mcp.tools.exploring import DeclarationEntry, clipped, declaration_excerpt, with_folds
from jade_mcp.tools.reply import Excerpt, Item
from jade_mcp.workspace.positions import indentation

_CODE = (Role.SOURCE, Role.EXAMPLE, Role.TEST)
_LINES_NAMED = 5
_ALWAYS_AT_LENGTH = 3
# The longest function that comes whole when it is cut close, and at length; and the least that is then worth a fold.
_SHORT_LINES, _LONG_LINES, _SHORTEST_FOLD = 25, 140, 20


class MatchEntry(TypedDict):
    """A matching line."""

    path: str
    line: int
    match: str


class HolderEntry(DeclarationEntry):
    """A declaration, and the lines in it that match."""

    matchingLines: list[int]


class BlockEntry(TypedDict):
    """A statement outside every declaration, and the lines in it that match."""

    matchingLines: list[int]


Place = Item[MatchEntry] | Excerpt[HolderEntry | BlockEntry]


def line_items(
    matches: Iterable[Match], searches: Sequence[TextSearch], before: int = 0, after: int = 0
) -> Iterator[Item[MatchEntry]]:
    """An item for each matching line. No line comes twice, even as context."""
    listed: set[tuple[str, int]] = set()
    shown: set[tuple[str, int]] = set()
    path, lines, matching = "", [b""], set()
    for match in matches:
        if (match.path, match.line) in listed:
            continue
        listed.add((match.path, match.line))
        is_alone = not (before or after) and match.last_line == match.line
        # A lone line's indentation says nothing, unless it is what was searched for.
        indent = min(len(indentation(match.text)), match.start) if is_alone else 0
        text = clipped(match.text[indent:], match.start - indent, match.end - indent)
        head, data = f"{match.path}:{match.line}: {text}", MatchEntry(path=match.path, line=match.line, match=text)
        if is_alone:
            yield Item(head, data=data, file=match.path)
            continue
        if match.path != path:
            path, lines = match.path, searches[0].contents.data(match.path).split(b"\n")[:-1]
            matching = {each.line for search in searches for each in search.matches(match.path)}
        block = {match.line: head}
        above = range(match.line - 1, max(match.line - before, 1) - 1, -1)
        for side in (above, range(match.line + 1, min(match.last_line + after, len(lines)) + 1)):
            for number in side:
                is_inside = match.line < number <= match.last_line
                if not is_inside and (number in matching or (path, number) in shown):
                    break
                block[number] = f"{number}{':' if is_inside else '-'} {clipped(lines[number - 1].decode())}"
        if (top := min(block)) != match.line and (path, top - 1) not in shown:
            block[top] = f"{path}-{block[top]}"
        shown.update((path, number) for number in block)
        yield Item("", "\n".join(block[number] for number in sorted(block)), data, head, path)


def holder_items(paths: Sequence[str], searches: Sequence[TextSearch], call: Call, room: int) -> list[Place]:
    """Each declaration that holds a match, once. A match outside them all comes as its statement or its line.

    Reading again costs a turn, so as many as fit in `room` characters come at length, and only the rest are cut close.
    """
    files = [_MatchedFile(path, searches, call) for path in paths]
    files.sort(key=lambda file: (precedence(file.path), not file.named))
    held = [(file, each) for file in files for each in sorted(file.held, key=lambda each: each not in file.named)]
    items = [file.place(holder, at_length=holder in file.named) for file, holder in held]
    spare = room - sum(map(_size, items))
    for number, (file, holder) in enumerate(held):
        if spare <= 0 and number >= _ALWAYS_AT_LENGTH:
            break
        longer = file.place(holder, at_length=True)
        if (extra := _size(longer) - _size(items[number])) <= spare or number < _ALWAYS_AT_LENGTH:
            items[number], spare = longer, spare - extra
    # Whoever adds a test to a file must know what it imports.
    first_test = next((number for number, (file, _) in enumerate(held) if is_test(file.path)), None)
    if call.profile.terse and first_test is not None and (imports := held[first_test][0].imports()):
        items.insert(first_test, imports)
    return items


def _size(place: Place) -> int:
    if isinstance(place, Item):
        return len(place.head) + len(place.body)
    return len(place.brief) + len(place.body or place.source.lines.slice(place.first, place.last))


class _MatchedFile:
    """A file's matching lines, by what holds them. `named` are the declarations whose own name matches."""

    def __init__(self, path: str, searches: Sequence[TextSearch], call: Call) -> None:
        reading, self.path, self._searches = call.worktree.reading, path, searches
        self._outline = Outline(())
        matches = sorted(match for search in searches for match in search.matches(path))
        self.held: defaultdict[Declaration | range | Match, list[int]] = defaultdict(list)
        self.named: set[Declaration] = set()
        holders: dict[int, Declaration | range] = {}
        # A file that has just gone, or cannot be quoted, still has its lines.
        with suppress(JadeError):
            is_dependency = path.startswith(PREFIX)
            self._source = reading.dependencies.read(path)[1] if is_dependency else call.worktree.workspace.read(path)
            self._outline = reading.index.outline(self._source)
            lines = {match.line for match in matches}
            holders |= _holders(self._outline, lines)
            holders |= self._statements(lines, lines - holders.keys())
        first_on_line = {match.line: match for match in reversed(matches)}
        for match in matches:
            holder = holders.get(match.line)
            self.held[holder or first_on_line[match.line]] += range(match.line, match.last_line + 1)
            if (
                isinstance(holder, Declaration)
                and holder.line == match.line
                and holder.name in match.text[match.start : match.end]
            ):
                self.named.add(holder)

    def _statements(self, lines: set[int], loose: set[int]) -> dict[int, range]:
        """The statements of several lines around the `loose` ones, for every matching line that they hold."""
        if not loose or self._outline.fallback or role_of(self.path) not in _CODE:
            return {}
        blocks = Blocks(self._source.lines, range(1, self._source.lines.count + 1))
        imports = {each.line for each in self._outline.imports}
        found = (block for block in map(blocks.holding, loose) if len(block) > 1 and imports.isdisjoint(block))
        return {line: block for block in found for line in lines.intersection(block)}

    def place(self, holder: Declaration | range | Match, at_length: bool) -> Place:
        if isinstance(holder, Match):
            return next(line_items([holder], self._searches))
        return self._statement(holder) if isinstance(holder, range) else self._excerpt(holder, at_length)

    def imports(self) -> Excerpt[BlockEntry] | None:
        """The imports that open the file, unless they are many or one of them is shown as a match."""
        code = min((each.line for each in self._outline.declarations if is_code(each)), default=math.inf)
        lines = [each.line for each in self._outline.imports if each.line < code]
        if not lines:
            return None
        blocks = Blocks(self._source.lines, range(1, self._source.lines.count + 1))
        block = range(blocks.holding(min(lines)).start, blocks.holding(max(lines)).stop)
        is_shown = any(line in block for matching in self.held.values() for line in matching)
        return None if is_shown or len(block) > _SHORT_LINES else self._statement(block)

    def _statement(self, block: range) -> Excerpt[BlockEntry]:
        def label(first: int, last: int) -> str:
            return f"{self.path}:{line_range(first, last)}"

        lines = sorted(set(self.held.get(block, ())))
        last = min(max([block[-1], *lines]), self._source.lines.count)
        brief = f"{label(block[0], last)} · {clipped(self._source.lines.line(block[0]).strip())}"
        return Excerpt(self._source, block[0], last, label, data=BlockEntry(matchingLines=lines), brief=brief)

    def _excerpt(self, holder: Declaration, at_length: bool) -> Excerpt[HolderEntry]:
        source = self._source
        lines = sorted({number for number in self.held[holder] if number <= source.lines.count})
        # A match that spans lines may run past the declaration that it starts in.
        wanted = range(holder.first_line, max([holder.last_line, *lines]) + 1)
        plain = declaration_excerpt(source, self._outline, holder)
        assert plain.data
        entry = HolderEntry(**plain.data, matchingLines=lines)
        brief = f"{plain.label(plain.first, plain.last)} · at {first_few([str(line) for line in lines], _LINES_NAMED)}"
        whole = Excerpt(source, wanted[0], wanted[-1], plain.label, data=entry, brief=brief)
        # A class would repeat the members that come by themselves.
        is_wide = at_length and is_code(holder)
        if len(wanted) <= (_LONG_LINES if is_wide else WHOLE_LINES if at_length else _SHORT_LINES):
            return whole
        return with_folds(whole, around(source.lines, self._outline, wanted, lines, _SHORTEST_FOLD if is_wide else 0))


def _holders(outline: Outline, lines: set[int]) -> dict[int, Declaration]:
    """For each line, the innermost declaration; but a short one also stands for those in it."""
    innermost: dict[int, Declaration] = {}
    for each in outline.declarations:
        innermost.update(dict.fromkeys(lines.intersection(range(each.first_line, each.last_line + 1)), each))
    needed = set(innermost.values())
    for each in reversed(outline.declarations):
        own = range(each.first_line, each.last_line + 1)
        if len(own) <= WHOLE_LINES and (each in needed or is_code(each)):
            innermost.update(dict.fromkeys(lines.intersection(own), each))
    return innermost
