"""A search's matches as the items of a reply: line by line, or as the declarations that hold them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypedDict

from jade_mcp.errors import JadeError, first_few
from jade_mcp.index.blocks import Blocks
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.focus import WHOLE_LINES, around
from jade_mcp.index.folds import is_code, line_range
from jade_mcp.index.roles import Role, precedence, role_of
from jade_mcp.index.search import TextSearch
from jade_mcp.index.shards import Match
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.tools.base import Call
from jade_mcp.tools.exploring import DeclarationEntry, clipped, declaration_excerpt, with_folds
from jade_mcp.tools.reply import Excerpt, Item
from jade_mcp.workspace.positions import indentation

_CODE = (Role.SOURCE, Role.EXAMPLE, Role.TEST)
_LINES_NAMED = 5
_FEW_DECLARATIONS = 4
# The longest declaration that comes whole among many, and the longest function that does when it was searched for.
_SHORT_LINES, _NAMED_LINES = 25, 140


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


def holder_items(
    paths: Sequence[str], searches: Sequence[TextSearch], call: Call
) -> Iterator[Item[MatchEntry] | Excerpt[HolderEntry | BlockEntry]]:
    """Each declaration that holds a match, once. A match outside them all comes as its statement or its line."""
    files = [_MatchedFile(path, searches, call) for path in paths]
    # The more declarations match, the less each is likely to matter.
    in_source = sum(isinstance(each, Declaration) for file in files if not precedence(file.path) for each in file.held)
    whole_lines = WHOLE_LINES if in_source <= _FEW_DECLARATIONS else _SHORT_LINES
    for file in sorted(files, key=lambda file: (precedence(file.path), not file.named)):
        for holder in sorted(file.held, key=lambda holder: holder not in file.named):
            if isinstance(holder, Match):
                yield from line_items([holder], searches)
            elif isinstance(holder, range):
                yield file.statement(holder)
            else:
                yield file.excerpt(holder, _NAMED_LINES if holder in file.named else whole_lines)


class _MatchedFile:
    """A file's matching lines, by what holds them. `named` are the declarations whose own name matches."""

    def __init__(self, path: str, searches: Sequence[TextSearch], call: Call) -> None:
        reading, self.path = call.worktree.reading, path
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
        for match in matches:
            holder = holders.get(match.line)
            self.held[holder or match] += range(match.line, match.last_line + 1)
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

    def statement(self, block: range) -> Excerpt[BlockEntry]:
        def label(first: int, last: int) -> str:
            return f"{self.path}:{line_range(first, last)}"

        lines = sorted(set(self.held[block]))
        last = min(max(block[-1], *lines), self._source.lines.count)
        brief = f"{label(block[0], last)} · {clipped(self._source.lines.line(block[0]).strip())}"
        return Excerpt(self._source, block[0], last, label, data=BlockEntry(matchingLines=lines), brief=brief)

    def excerpt(self, holder: Declaration, whole_lines: int) -> Excerpt[HolderEntry]:
        source = self._source
        lines = sorted({number for number in self.held[holder] if number <= source.lines.count})
        # A match that spans lines may run past the declaration that it starts in.
        wanted = range(holder.first_line, max([holder.last_line, *lines]) + 1)
        plain = declaration_excerpt(source, self._outline, holder)
        assert plain.data
        entry = HolderEntry(**plain.data, matchingLines=lines)
        brief = f"{plain.label(plain.first, plain.last)} · at {first_few([str(line) for line in lines], _LINES_NAMED)}"
        whole = Excerpt(source, wanted[0], wanted[-1], plain.label, data=entry, brief=brief)
        if len(wanted) <= (whole_lines if is_code(holder) else min(whole_lines, WHOLE_LINES)):
            return whole
        return with_folds(whole, around(source.lines, self._outline, wanted, lines))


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
