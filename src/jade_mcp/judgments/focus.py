"""`focus` by meaning. Where the judge has no say, the lines that Jade's own ranking chose stand."""

from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import Cancelled, JadeError
from jade_mcp.index.folds import line_range
from jade_mcp.judgments.judge import Consultation
from jade_mcp.judgments.selection import Evidence, weigh
from jade_mcp.workspace.positions import Lines
from jade_mcp.workspace.text import as_shown, printable

BY_WORDS = "ranked by words"


class Focusing(NamedTuple):
    """A text in passages, and the lines that words alone would keep. `path` is empty for a program's output."""

    path: str
    lines: Lines
    passages: list[range]
    by_words: set[int]


def failed(error: JadeError) -> str:
    return f"{BY_WORDS}, since the judge failed: {error.cause}"


def judged_lines(consultation: Consultation, text: Focusing, focus: str, most_lines: int = 0) -> tuple[set[int], str]:
    """The lines to keep, and a remark on who chose them."""
    # If the text is too long to be judged whole, the likeliest passages must not be the ones left out.
    passages = sorted(text.passages, key=text.by_words.isdisjoint)
    evidence = [
        Evidence(
            f"{printable(text.path) or 'output'}:{line_range(each[0], each[-1])}",
            as_shown(text.lines.slice(each[0], each[-1])),
            text.path,
        )
        for each in passages
    ]
    try:
        # A program can print any file, so only the user can accept that risk.
        if not text.path and not consultation.destination.settings.send_output:
            return text.by_words, ""
        weighed = list(zip(passages, weigh(consultation, focus, evidence, limits.JUDGE_REQUESTS_A_TEXT), strict=True))
    except Cancelled:
        raise
    except JadeError as error:
        return text.by_words, failed(error)
    why = next((each.unjudged for _, each in weighed if each.unjudged), "")
    unjudged = {number for passage, each in weighed if each.unjudged for number in passage}
    if all(each.unjudged for _, each in weighed):
        return text.by_words, f"{BY_WORDS}: {why}"
    kept: set[int] = set()
    for passage, each in sorted(weighed, key=lambda pair: -(pair[1].relevance or 0)):
        fits = not (most_lines and kept) or len(kept) + len(passage) <= most_lines
        if not each.unjudged and each.decision != "dropped" and fits:
            kept.update(passage)
    if not kept:
        return text.by_words, f"{BY_WORDS}, since the judge found nothing relevant"
    rest = f", but {len(unjudged):,} lines {BY_WORDS}: {why}" if unjudged else ""
    return kept | (text.by_words & unjudged), f"chosen by the judge{rest}"
