"""`focus`, for every tool that takes it: by words, or with `--judge` by meaning."""

from dataclasses import replace
from typing import Any

from jade_mcp.errors import Cancelled
from jade_mcp.index import focus as by_words
from jade_mcp.syntax.model import Outline
from jade_mcp.tools.base import Call
from jade_mcp.tools.exploring import with_folds
from jade_mcp.tools.reply import Entry, Excerpt, dotted
from jade_mcp.workspace.positions import Lines


def focused_excerpt(
    call: Call, excerpt: Excerpt[Entry], outline: Outline, focus: str, room: int, most_lines: int = 0
) -> Excerpt[Entry]:
    lines, wanted = excerpt.source.lines, range(excerpt.first, excerpt.last + 1)
    if call.judge is None or len(wanted) <= by_words.SHORT_LINES:
        return with_folds(excerpt, by_words.focused(lines, outline, wanted, focus, room, most_lines))
    from jade_mcp.judgments.focus import Focusing, judged_lines

    own = by_words.bearing_on(lines, outline, wanted, focus, most_lines)
    text = Focusing(excerpt.source.path, lines, by_words.passages(lines, outline, wanted), own)
    kept, remark = judged_lines(call.judge, text, focus, most_lines)
    folded = with_folds(excerpt, by_words.in_context(lines, outline, wanted, kept, room))
    data: Any = {**(folded.data or {}), "focus": remark}
    return replace(folded, label=lambda first, last: dotted(folded.label(first, last), remark), data=data)


def focused_output(call: Call, text: str, focus: str, wanted: range | None = None) -> tuple[str, list[str]]:
    """A program's output, folded, and any note on who chose its lines."""
    lines = Lines(text)
    wanted = wanted or range(1, lines.count + 1)
    if call.judge is None or len(wanted) <= by_words.SHORT_LINES:
        return by_words.focus_output(text, focus, wanted), []
    from jade_mcp.judgments.focus import Focusing, judged_lines

    own = by_words.bearing_in_output(lines, wanted, focus)
    output = Focusing("", lines, by_words.passages(lines, Outline(()), wanted), own)
    try:
        kept, remark = judged_lines(call.judge, output, focus)
    except Cancelled:
        # The rest of the reply says what the command wrote, which the next call must still hear of.
        kept, remark = own, ""
    return by_words.folded_output(lines, wanted, kept), [remark] if remark else []
