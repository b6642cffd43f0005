"""Replaces every match of a pattern in a file or a folder, on a draft."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.draft import Draft, Splice
from jade_mcp.errors import BadArgument, NotFound, Unsafe
from jade_mcp.index.contents import Contents
from jade_mcp.index.globs import path_filter
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.structural import Occurrences, find_shapes, first_sieve
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.process import Children
from jade_mcp.syntax.shapes.model import Occurrence, Shape
from jade_mcp.workspace.commit import Conflict
from jade_mcp.workspace.positions import ByteOffsets, Lines
from jade_mcp.workspace.text import as_shown
from jade_mcp.workspace.workspace import Workspace

_GROUP = re.compile(r"\$(?:\$|(\d+)|\{(\w+)\}|([A-Za-z_]\w*))")
_FILES_NAMED = 12


@dataclass(frozen=True)
class Codemod:
    """What to rewrite, and where. `count` is how many sites there must be."""

    path: str
    pattern: str
    new_text: str
    glob: str = ""
    regex: bool = False
    count: int | None = None


class Rewritten(NamedTuple):
    """How many sites each file had, the first as its path, line and new text, and what was left."""

    sites: dict[str, int]
    sample: tuple[str, int, str]
    left: list[str]


@dataclass
class Rewriter:
    """Plans a rewrite. It sees the files as the draft's earlier steps have left them."""

    workspace: Workspace
    contents: Contents
    children: Children

    def plan(self, draft: Draft, asked: Codemod, cancelled: threading.Event | None = None) -> Rewritten:
        if not asked.pattern:
            raise BadArgument("pattern must not be empty")
        if asked.regex:
            pattern = Pattern(asked.pattern.replace("\r\n", "\n"), regex=True, captures=True)
            parts = _replacement(asked.new_text, pattern)
            texts, scope, tally = self._candidates(draft, asked, pattern)
            sites = {path: list(_regex_sites(text, pattern, parts)) for path, text in texts.items()}
            found = Occurrences({path: each for path, each in sites.items() if each}, [])
        else:
            query = Shape.of(asked.pattern, asked.new_text)
            texts, scope, tally = self._candidates(draft, asked, first_sieve(query))
            found = find_shapes(query, texts, scope, self.children, Deadline(limits.MATCHING_SECONDS, cancelled))
        outermost = {path: list(_outermost(sites)) for path, sites in found.sites.items()}
        counts = {path: sum(not site.left for site in sites) for path, sites in found.sites.items() if outermost[path]}
        total = sum(counts.values())
        goes_ahead = total and asked.count in (None, total)

        def line(path: str, offset: int) -> int:
            earlier = [site for site in outermost.get(path, ()) if site.end <= offset] if goes_ahead else []
            added = sum(site.new.count("\n") - texts[path].count("\n", site.start, site.end) for site in earlier)
            return texts[path].count("\n", 0, offset) + 1 + added

        for path, each in found.sites.items():
            for site in each:
                tally.doubt_at(site.left, [(path, line(path, site.start))] if site.left else [])
        for why, path, offset in found.unmatched:
            tally.doubt_at(why, [(path, 0 if offset is None else line(path, offset))])
        left = tally.gaps(_FILES_NAMED)
        if not goes_ahead:
            raise _refusal(asked, found, total, len(scope), left)
        for path in counts:
            if draft.source(path).text != texts[path]:
                raise Conflict(path)
            draft.splice(path, [Splice(site.start, site.end, site.new) for site in outermost[path]])
        path = next(iter(counts))
        return Rewritten(counts, (path, line(path, outermost[path][0].start), outermost[path][0].new), left)

    def _candidates(self, draft: Draft, asked: Codemod, sieve: Pattern) -> tuple[dict[str, str], list[str], Tally]:
        """The texts that may match, every file in scope, and a tally of those that cannot be read."""
        workspace, under = self.workspace, draft.resolve(asked.path)
        drafted = {edit.path: edit.after for edit in draft.edits()}
        if not draft.is_folder(under):
            return {under: draft.source(under).text}, [under], Tally()
        workspace.files.refresh(thorough=True)
        listed = draft.listed()
        wanted: Callable[[str], bool] = path_filter(under, asked.glob, paths=listed) or bool
        scope = list(filter(wanted, listed))
        holding = {*self.contents.files_matching(sieve, wanted), *drafted}
        sources = (drafted.get(path) or workspace.peek(path) for path in scope if path in holding)
        unseen = {
            path: why
            for path, why in workspace.unseen().items()
            if wanted(path) or (path.endswith("/") and is_under(path, under))
        }
        return {source.path: source.text for source in sources if source}, scope, Tally(unseen=unseen)


def _outermost(sites: Sequence[Occurrence]) -> Iterator[Occurrence]:
    end = 0
    for site in sites:
        if not site.left and site.start >= end:
            end = site.end
            yield site


def _refusal(asked: Codemod, found: Occurrences, total: int, searched: int, left: list[str]) -> NotFound | Unsafe:
    detail = f"left: {'; '.join(left)}" if left else ""
    if total:
        return Unsafe(
            f"there are {total:,} sites, not {asked.count:,}", "dryRun without count shows them.", detail=detail
        )
    if found.sites:
        return Unsafe("no match can be rewritten safely", "Change pattern or newText, or send regex.", detail=detail)
    if not searched:
        return NotFound("path and glob leave no file to rewrite", "Ignored files count only if path names one.")
    hint = (
        "It matches within a line, unless it holds \\n."
        if asked.regex
        else "$X is one node and $$$X any number; for text, send regex."
    )
    return NotFound(f"no match in {searched:,} file{'' if searched == 1 else 's'}", hint, detail=detail)


def _replacement(new_text: str, pattern: Pattern) -> list[str | int]:
    """Plain text, and the numbers of groups."""
    groups = pattern.groups
    if len(groups) > 1 and not _GROUP.search(new_text) and re.search(r"\\[1-9]", new_text):
        raise BadArgument("newText names a group with a backslash", "Write $1, or ${1} before a digit.")
    parts: list[str | int] = []
    at = 0
    for found in _GROUP.finditer(new_text):
        name = found[1] or found[2] or found[3] or ""
        if name.isdigit() and name not in groups:
            raise BadArgument(
                f"newText has {found[0]}, but the pattern has no such group", "For a dollar sign write $$."
            )
        parts += [new_text[at : found.start()], groups.get(name, found[0] if name else "$")]
        at = found.end()
    return [*parts, new_text[at:]]


def _regex_sites(text: str, pattern: Pattern, parts: Sequence[str | int]) -> Iterator[Occurrence]:
    """The pattern sees the text as replies show it, in which each line has the same columns."""
    shown = as_shown(text)
    data = shown.encode()
    offsets, shown_lines, lines = ByteOffsets(data), Lines(shown), Lines(text)

    def offset(byte: int) -> int:
        number = shown_lines.number(at := offsets.character(byte))
        return lines.start(number) + at - shown_lines.start(number)

    for spans in pattern.matches(data):
        held = [text[offset(start) : offset(end)] if start >= 0 else "" for start, end in spans]
        new = "".join(part if isinstance(part, str) else held[part] for part in parts)
        yield Occurrence(offset(spans[0][0]), offset(spans[0][1]), new)
