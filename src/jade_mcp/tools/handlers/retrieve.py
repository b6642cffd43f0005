"""retrieve: the symbols and lines that best match plain words."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, NamedTuple, Never, TypedDict

from pydantic import Field

from jade_mcp.index.folds import line_range
from jade_mcp.index.index import Index
from jade_mcp.index.ranking import RankedFile
from jade_mcp.index.symbols import own_spans, symbol_id
from jade_mcp.index.words import terms_in
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import STILL_INDEXING, await_index, clipped, unread_code
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown, printable

_FILES_ON_A_PAGE = 8
_SYMBOLS_OF_A_FILE = 3
_TOKENS_FOR_ONE_MORE_SYMBOL = 2000
_LINES_OF_A_SYMBOL = 2
_SCANNED_CHARACTERS = 12_000
# A further symbol is shown only if its score is this near to the file's best.
_RUNNER_UP = 3.0


class RetrieveArguments(Arguments):
    query: str
    max_tokens: int | None = Field(None, description="Same as budget")
    synonyms: ClassVar[Mapping[str, str]] = {"text": "query"}


class RankedEntry(TypedDict):
    """A file, with the ids of its best symbols."""

    path: str
    score: float
    symbols: list[str]


class _Shown(NamedTuple):
    file: RankedFile
    units: list[int]


@tool(RetrieveArguments, read_only=True, budget=2048)
def retrieve(args: RetrieveArguments, call: Call) -> Reply[Never, RankedEntry]:
    """Find where something is done, from plain words, when you know no name: ranked symbols and their best lines."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    ranker = call.worktree.reading.ranker
    complete = await_index(call)
    ranking = ranker.rank(args.query)
    if not ranking.files:
        workspace.files.refresh(thorough=True)
        ranking = ranker.rank(args.query)

    # The default page is short. A budget asks for as much as it holds, in symbols as well as in files.
    budget = call.budget or args.max_tokens
    more = max((budget or 0) // _TOKENS_FOR_ONE_MORE_SYMBOL, 0)

    shown = [
        _Shown(file, _best_units(file, more + (_SYMBOLS_OF_A_FILE if number < _SYMBOLS_OF_A_FILE else 1)))
        for number, file in enumerate(ranking.files)
    ]
    judged, notes = _judged(shown[:_FILES_ON_A_PAGE], args.query, call) if call.judge and shown else (None, [])
    if judged:
        shown[:_FILES_ON_A_PAGE] = judged

    def items() -> Iterator[Item[RankedEntry]]:
        for file, units in shown:
            source = workspace.peek(file.path)
            yield _item(file, source, index, ranking.weights, units) if source else Item(file.path)

    found, unread = len(shown), unread_code(workspace)
    among = f" of {ranking.matching:,} with any of the words" if ranking.matching > found else ""
    headline = f"{counted(found, 'file')}{among}, best first"
    return Reply(
        headline if found else f"none of these words is in the {counted(len(workspace.files.paths()), 'file')}",
        items(),
        Provenance("approximate", "BM25 and the judge" if judged else "BM25", completeness(complete and not unread)),
        [*([] if complete else [STILL_INDEXING]), *notes, *unread],
        unit="files",
        total=found,
        limit=None if budget else len(judged) if judged else _FILES_ON_A_PAGE,
        optional_detail="lines",
        budget=args.max_tokens,
    )


def _best_units(file: RankedFile, most: int) -> list[int]:
    return [unit for score, unit in file.units[:most] if score >= file.units[0][0] - _RUNNER_UP]


def _judged(shown: list[_Shown], query: str, call: Call) -> tuple[list[_Shown] | None, list[str]]:
    """The same files in the judge's order, less what it drops; or None if Jade's own order stands."""
    from jade_mcp.judgments.reranking import rerank
    from jade_mcp.judgments.selection import Evidence

    assert call.judge
    places, candidates = [], []
    for number, (file, units) in enumerate(shown):
        if source := call.worktree.workspace.peek(file.path):
            outline = call.worktree.reading.index.outline(source)
            spans = own_spans(source.text, outline)
            for unit in [unit for unit in units if unit < len(spans)] or [0]:
                own = outline.declarations[unit - 1] if unit else None
                lines = line_range(own.first_line, own.last_line) if own else line_range(1, source.lines.count)
                text = as_shown("".join(source.text[start:end] for start, end in spans[unit]))
                places.append((number, unit))
                candidates.append(Evidence(f"{printable(source.path)}:{lines}", text, source.path))
    order, notes = rerank(call.judge, query, candidates)
    staying: dict[int, list[int]] = {}
    for number, unit in (places[index] for index in order or ()):
        staying.setdefault(number, []).append(unit)
    return [_Shown(shown[number].file, units) for number, units in staying.items()] or None, notes


def _item(
    file: RankedFile, source: Source, index: Index, weights: dict[str, float], units: list[int]
) -> Item[RankedEntry]:
    outline = index.outline(source)
    spans = own_spans(source.text, outline)
    blocks, identifiers = [], []
    for unit in (unit for unit in units if unit < len(spans)):
        lines = _best_lines(source, spans[unit], weights)
        if unit:
            declaration = outline.declarations[unit - 1]
            identifiers.append(symbol_id(source.path, outline, declaration))
            blocks.append(f"{identifiers[-1]} · {line_range(declaration.first_line, declaration.last_line)}")
            lines = lines or [declaration.line]
        else:
            blocks.append(source.path)
        blocks += [f" {number}: {clipped(source.lines.line(number).strip())}" for number in lines]
    head, *rest = blocks or [source.path]
    data = RankedEntry(path=source.path, score=round(file.score, 2), symbols=identifiers)
    return Item(head, "\n".join(rest), data, head)


def _best_lines(source: Source, spans: list[tuple[int, int]], weights: dict[str, float]) -> list[int]:
    """The lines that between them hold the most of the query."""
    holding: dict[int, set[str]] = {}
    room = _SCANNED_CHARACTERS
    for start, end in spans:
        text = source.text[start : min(end, start + max(room, 0))]
        room -= len(text)
        for number, line in enumerate(text.split("\n"), source.lines.number(start)):
            if terms := terms_in(line) & weights.keys():
                holding[number] = terms
    chosen: list[int] = []
    covered: set[str] = set()
    while holding and len(chosen) < _LINES_OF_A_SYMBOL:
        best = max(holding, key=lambda number: sum(weights[term] for term in holding[number] - covered))
        if holding[best] <= covered:
            break
        covered |= holding.pop(best)
        chosen.append(best)
    return sorted(chosen)
