"""What the tools that read and search have in common."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TypedDict, TypeVar

from jade_mcp import limits
from jade_mcp.errors import BadArgument, BadConfig, Cancelled, NotFound, OverLimit, did_you_mean
from jade_mcp.index.folds import Folded, line_range
from jade_mcp.index.roles import is_code
from jade_mcp.index.symbols import locate, symbol_id
from jade_mcp.index.tally import Tally
from jade_mcp.platform.paths import is_under
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.outline import shown_span
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Call
from jade_mcp.tools.reply import Entry, Excerpt, Provenance, completeness, counted, dotted
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown
from jade_mcp.workspace.workspace import Workspace

T = TypeVar("T")
_LINES = re.compile(r"L?([0-9]{1,12})?\s*(?:(-|–|,|:|\.\.|\s)\s*(?:L?([0-9]{1,12})|end|\$)?)?", re.IGNORECASE)
STILL_INDEXING = "The index is still building; ask again for the whole answer."


class DeclarationEntry(TypedDict):
    """A declaration. Its item's body is the code."""

    id: str
    kind: str
    signature: str
    path: str
    startLine: int
    endLine: int


def await_index(call: Call) -> bool:
    """Wait for the whole index, with progress. False if it is still building after the limit."""

    def report(done: int, total: int) -> None:
        if call.cancelled.is_set():
            raise Cancelled("cancelled while the index was building")
        call.progress(f"indexing: {done:,} of {total:,} files")

    return call.worktree.reading.index.wait(limits.INDEX_WAIT_SECONDS, report)


def symbol_of(args: SymbolArguments, call: Call) -> tuple[Source, Outline, Declaration]:
    path, name = args.target
    source = call.worktree.workspace.read(path)
    outline = call.worktree.reading.index.outline(source)
    return source, outline, locate(source, outline, name)


def queries_of(query: str | None, queries: Sequence[str]) -> list[str]:
    asked = list(dict.fromkeys([*([query] if query else []), *queries]))
    if not asked or not all(asked):
        raise BadArgument("query must not be empty" if query is not None or queries else "query is required")
    if len(asked) > limits.QUERIES_PER_SEARCH:
        raise OverLimit(f"{len(asked)} queries; the limit is {limits.QUERIES_PER_SEARCH}", "Split them over calls.")
    return asked


def existing(workspace: Workspace, path: str) -> str:
    """A file or folder that must be there, relative to the root."""
    resolved = workspace.resolve(path)
    if (workspace.root / resolved).exists():
        return resolved
    paths = workspace.files.paths()
    known = sorted({*paths, *(each.rpartition("/")[0] for each in paths)})
    ending = [each for each in known if each.endswith(f"/{resolved}")]
    hint = f" (did you mean {ending[0]}?)" if ending else did_you_mean(resolved, known)
    raise NotFound(f"no file or folder {path}{hint}")


def fair_order(groups: Iterable[Iterable[T]], share: int) -> Iterator[T]:
    """The first `share` of every group, then what is left of each, so that no query crowds out another."""
    remaining = [iter(group) for group in groups]
    return chain(*(islice(group, share) for group in remaining), *remaining)


def parse_lines(lines: str, name: str, count: int) -> tuple[int, int]:
    """The first and last line that `lines` asks for, of the `count` that `name` has."""
    match = _LINES.fullmatch(lines.strip().strip("[]"))
    if not match:
        raise BadArgument(f"lines={lines[:40]!r} is not a range", "Send 10-40, 10- or 10.")
    start, separator, end = match.groups()
    first = max(int(start or 1), 1)
    last = int(end) if end else first if start and not separator else max(count, first)
    if last < first:
        raise BadArgument(f"lines={lines} ends before it starts")
    if first > max(count, 1):
        raise BadArgument(f"{name} has {counted(count, 'line')}, so there is no line {first}")
    return first, min(last, count)


def clipped(text: str, start: int = 0, end: int = 0) -> str:
    """A long line, cut down to what is around `start` to `end`."""
    most = limits.MATCH_LINE_CHARACTERS
    if len(text) <= most:
        return text
    left = max(min(start - max(most - (end - start), 0) // 2, len(text) - most), 0)
    return f"{'…' if left else ''}{text[left : left + most]}{'…' if left + most < len(text) else ''}"


def short_signature(declaration: Declaration) -> str:
    """The signature, sure to hold the name, and without the value of a constant or a variable."""
    signature, name = declaration.signature, declaration.name
    if declaration.kind in ("constant", "variable", "field"):
        signature = signature.partition(" = ")[0]
    return signature if name in signature else f"{name} {signature}".strip()


def note_lines(path: str, call: Call) -> list[str]:
    """The notes on a file. Trouble with the notes' own file must not cost the caller its answer."""
    try:
        return [f"note {note.id}: {note.text}" for note in call.worktree.notes.about(path)]
    except BadConfig as error:
        return [f"notes not shown: {error.cause}"]


def encoding_note(source: Source) -> str:
    return " · read as Windows-1252" if source.encoding.guessed else ""


def unread_code(workspace: Workspace, under: str = "") -> list[str]:
    """A note that names the code which no index holds, if there is any."""
    unseen = {
        path: why
        for path, why in workspace.unseen().items()
        if is_under(path, under) and (path.endswith("/") or is_code(path))
    }
    return [f"not searched: {'; '.join(Tally(unseen=unseen).gaps())}"] if unseen else []


def provenance_of(outlines: Iterable[Outline], complete: bool = True) -> Provenance:
    outlines = list(outlines)
    unparsed = [each.fallback for each in outlines if each.fallback]
    if len(unparsed) * 2 > len(outlines):
        return Provenance("text fallback", unparsed[0], "may be incomplete")
    if unparsed:
        return Provenance("structural", f"tree-sitter, but {len(unparsed):,} read as text", "may be incomplete")
    broken = any(each.has_errors for each in outlines)
    return Provenance("structural", "tree-sitter", "parse errors" if complete and broken else completeness(complete))


def declaration_excerpt(
    source: Source, outline: Outline, declaration: Declaration, most_lines: int = 0
) -> Excerpt[DeclarationEntry]:
    """The declaration exactly as `replace_symbol` would replace it."""
    identifier = symbol_id(source.path, outline, declaration)
    first, last = declaration.first_line, declaration.last_line
    start, end = shown_span(source.text, declaration)
    shown_from, shown_to = first, last
    if 0 < most_lines <= last - first:
        # A doc comment must not use up the lines that the signature needs.
        shown_from = first if declaration.line < first + most_lines else declaration.line
        shown_to = min(last, shown_from + most_lines - 1)
        window = source.lines.span(shown_from, shown_to)
        start, end = max(start, window.start), min(end, window.end)

    def label(top: int, bottom: int) -> str:
        part = "" if (top, bottom) == (first, last) else f" of {line_range(first, last)}"
        lines = f"line {top}" if top == bottom else f"lines {top}-{bottom}"
        return f"{identifier} · {lines}{part}{encoding_note(source)}"

    kind, signature = declaration.kind, declaration.signature
    data = DeclarationEntry(
        id=identifier, kind=kind, signature=signature, path=source.path, startLine=shown_from, endLine=shown_to
    )
    brief = f"{identifier} · {line_range(first, last)} · {signature}"
    return Excerpt(source, shown_from, shown_to, label, as_shown(source.text[start:end]), data, brief)


def with_folds(excerpt: Excerpt[Entry], folded: Folded) -> Excerpt[Entry]:
    def label(first: int, last: int) -> str:
        return dotted(excerpt.label(first, last), folded.remark)

    return replace(excerpt, label=label, body=folded.text, folds=folded.folds) if folded.folds else excerpt
