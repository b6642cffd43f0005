"""Finds quoted text in a file: exactly, else despite indentation and trailing spaces, and never by similarity."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from jade_mcp.editing.indenting import reindented
from jade_mcp.errors import Ambiguous, BadArgument, NotFound
from jade_mcp.workspace.diffs import common_start
from jade_mcp.workspace.positions import Lines, Span
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import CRLF, as_shown

_LINES_NAMED = 12
_MOST_COUNTED = 100_000
_SHOWN_WIDTH = 160
LOOSE_NOTE = "matched despite other indentation or trailing spaces; the new text follows the file's"


@dataclass(frozen=True)
class QuotedText:
    """`adapt` gives new text the file's indentation, where the match was `loose`.

    A loose match spans whole lines: `lead` and `trail` are the parts of them that were not quoted.
    """

    spans: Sequence[Span]
    loose: bool = False
    adapt: Callable[[str], str] = str
    lead: str = ""
    trail: str = ""


def match(source: Source, quoted: str, argument: str, count: int | None = None) -> QuotedText:
    """The `count` places, by default one, where `quoted` stands. `argument` is its name in refusals."""
    wanted, view = as_shown(quoted), as_shown(source.text)
    if source.encoding.bom:
        wanted = wanted.removeprefix("\ufeff")
    if not wanted:
        raise BadArgument(f"{argument} is empty", "Quote some text from the file.")
    to_offset = _offsets(source.text)
    starts = _occurrences(view, wanted)
    if starts:
        _check_count(source, argument, view, starts, len(wanted), count)
        return QuotedText([Span(to_offset(start), to_offset(start + len(wanted))) for start in starts])

    lines, sent = view.split("\n"), wanted.removesuffix("\n").split("\n")
    firsts = _loose_occurrences(lines, sent, wanted.endswith("\n"))
    if not firsts:
        raise _miss(source.path, argument, view, wanted)
    if len(firsts) > 1 or count not in (None, 1):
        where = _line_list([first + 1 for first in firsts])
        raise Ambiguous(
            f"{argument} is in {source.path} only with other indentation or trailing spaces, at {where}",
            "Quote it exactly.",
        )
    found = lines[firsts[0] : firsts[0] + len(sent)]
    start = sum(len(line) + 1 for line in lines[: firsts[0]])
    end = start + len("\n".join(found))
    ended, open_end = wanted.endswith("\n"), end == len(view)
    lead = found[0].rstrip(" \t").removesuffix(sent[0].strip(" \t"))
    trail = found[-1].lstrip(" \t").removeprefix(sent[-1].strip(" \t"))
    lead, trail = (part if part.strip(" \t") else "" for part in (lead, trail))
    if lead:
        sent[0] = found[0]
    if trail:
        trail = trail.lstrip(" \t") if sent[-1][-1] in " \t" else trail
        sent[-1] += trail

    def adapt(new: str) -> str:
        fitted = reindented(new, sent, found, lines)
        return fitted.removesuffix("\n") if ended and open_end else fitted

    return QuotedText([Span(to_offset(start), to_offset(end + (ended and not open_end)))], True, adapt, lead, trail)


def _offsets(text: str) -> Callable[[int], int]:
    """From an offset in the text as shown to the offset in the text itself, never between a CR and its LF."""
    endings = [(found.start(), len(found[0]) - 1) for found in CRLF.finditer(text)] if "\r" in text else []
    dropped = list(accumulate((extra for _, extra in endings), initial=0))
    shown_at = [start - before for (start, _), before in zip(endings, dropped, strict=False)]
    return lambda offset: offset + dropped[bisect_left(shown_at, offset)]


def _occurrences(view: str, wanted: str) -> list[int]:
    starts: list[int] = []
    while len(starts) <= _MOST_COUNTED and (at := view.find(wanted, starts[-1] + 1 if starts else 0)) >= 0:
        starts.append(at)
    return starts


def _check_count(source: Source, argument: str, view: str, starts: list[int], length: int, count: int | None) -> None:
    overlap = any(second - first < length for first, second in pairwise(starts))
    if len(starts) == (count or 1) <= _MOST_COUNTED and not overlap:
        return
    lines = Lines(view)
    times = f"over {_MOST_COUNTED:,} times" if len(starts) > _MOST_COUNTED else f"{len(starts):,} times"
    cause = f"{argument} is in {source.path} {'once' if len(starts) == 1 else times}"
    cause += f"{', not ' + str(count) if count else ''}{', overlapping' if overlap else ''}"
    can_count = argument == "oldText" and not overlap and len(starts) <= _MOST_COUNTED
    raise Ambiguous(
        f"{cause}, at {_line_list([lines.number(start) for start in starts])}",
        "Quote more around it" + (f", or pass count={len(starts)} to replace all." if can_count else "."),
    )


def _line_list(numbers: list[int]) -> str:
    distinct = list(dict.fromkeys(numbers))
    more = ", …" if len(distinct) > _LINES_NAMED else ""
    return f"{'lines' if len(distinct) > 1 else 'line'} {', '.join(map(str, distinct[:_LINES_NAMED]))}{more}"


def _loose_occurrences(lines: list[str], sent: list[str], ended: bool) -> list[int]:
    """Text of several lines may start and end inside a line."""
    bare, wanted = [line.strip(" \t") for line in lines], [line.strip(" \t") for line in sent]
    if not any(wanted):
        return []
    first, *middle, last = wanted if len(wanted) > 1 else wanted * 2
    open_start, open_end = bool(first) and len(wanted) > 1, bool(last) and len(wanted) > 1 and not ended
    return [
        at
        for at, (top, bottom) in enumerate(zip(bare, bare[len(wanted) - 1 :], strict=False))
        if (top.endswith(first) if open_start else top == first)
        and (bottom.startswith(last) if open_end else bottom == last)
        and bare[at + 1 : at + len(wanted) - 1] == middle
    ]


def _miss(path: str, argument: str, view: str, wanted: str) -> NotFound:
    cause = f"{argument} is not in {path}"
    start = _nearest_start(view, wanted)
    if start is None:
        return NotFound(f"{cause}, and nothing there is close", "Read the file again.")
    same = common_start(view[start : start + len(wanted)], wanted)
    lines = Lines(view)
    at = start + same
    number = min(lines.number(at), max(lines.count, 1))
    column = at - lines.start(number)
    first, last = max(lines.number(start), number - 3), min(lines.number(start + len(wanted) - 1), number + 3)
    left = max(column - _SHOWN_WIDTH // 2, 0) if len(lines.line(number)) > _SHOWN_WIDTH else 0
    shown = (
        f"{line}: {lines.line(line)[left if line == number else 0 :][:_SHOWN_WIDTH]}"
        for line in range(min(first, number), max(min(last, lines.count), number) + 1)
    )
    return NotFound(
        f"{cause}. The nearest text first differs at line {number}, column {column + 1}: "
        f"the file has {_character(view[at : at + 1])} where you sent {_character(wanted[same : same + 1])}",
        detail="\n".join(shown),
    )


def _nearest_start(view: str, wanted: str) -> int | None:
    """Where the longest beginning of `wanted` stands, or failing that where its most telling line is most alike."""
    from rapidfuzz import fuzz, process

    low, high = 0, len(wanted)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if wanted[:middle] in view else (low, middle - 1)
    if len(wanted[:low].strip()) >= min(max(len(wanted.strip()) // 2, 3), 30):
        return view.find(wanted[:low])
    sent, lines = wanted.split("\n"), Lines(view)
    telling = max(range(len(sent)), key=lambda index: len(sent[index].strip()))
    probe = sent[telling].strip()[:200]
    candidates = {number: line[:2000] for number, line in enumerate(view.split("\n"), 1) if len(line) * 2 >= len(probe)}
    best = process.extractOne(probe, candidates, scorer=fuzz.partial_ratio, score_cutoff=70)
    if best is None:
        return None
    first = max(best[2] - telling, 1)
    alike = fuzz.partial_ratio_alignment(sent[0][:200], lines.line(first)[:2000])
    inside = alike.dest_start if alike and sent[0] == sent[0].lstrip() else 0
    return lines.start(first) + inside


def _character(character: str) -> str:
    if not character:
        return "nothing more"
    return repr(character) + ("" if character.isascii() else f" (U+{ord(character):04X})")
