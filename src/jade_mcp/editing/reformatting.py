"""Formats a file or a folder because the caller asks, whether or not it was formatted before."""

import threading
from collections import Counter

from jade_mcp import limits
from jade_mcp.editing.draft import Draft, Splice
from jade_mcp.editing.formatting import Formatters
from jade_mcp.errors import Cancelled, JadeError, OverLimit, Unavailable
from jade_mcp.index.roles import Role, role_of
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under, relative
from jade_mcp.workspace.text import as_shown

_NO_FORMATTER = "Run one with the shell, or configure it in the project."


def format_last(draft: Draft, formatters: Formatters, path: str, cancelled: threading.Event | None) -> None:
    """It waits for the draft's other steps, which quote the text as the caller saw it."""
    top = draft.resolve(path)
    if not draft.is_folder(top):
        draft.source(top)
    draft.last_steps.append(lambda: _format(draft, formatters, top, Deadline(limits.FORMAT_OP_SECONDS, cancelled)))


def _format(draft: Draft, formatters: Formatters, top: str, deadline: Deadline) -> None:
    is_folder = draft.is_folder(top)
    own = [it for it in draft.listed() if is_under(it, top) and role_of(relative(it, top)) is not Role.VENDORED]
    paths = [path for path in (own if is_folder else [top]) if formatters.describe(path)]
    if not paths:
        raise Unavailable(f"the project has no formatter for {top or 'its files'}; nothing was written", _NO_FORMATTER)
    programs: Counter[str] = Counter()
    tally, changed = Tally(), 0
    for path in paths:
        try:
            source = draft.source(path)
            formatted = formatters.formatted(path, as_shown(source.text), deadline)
            if formatted != as_shown(source.text):
                draft.splice(path, [Splice(0, len(source.text), formatted)])
                changed += 1
            programs[formatters.describe(path)] += 1
        except Cancelled:
            raise
        except JadeError as error:
            if not deadline.remaining:
                raise OverLimit(f"formatting took over {deadline.seconds} s", "Send a smaller folder.") from None
            if not is_folder:
                raise
            tally.doubt(error.cause, [path])
        draft.formatted.add(path)
    if not programs:
        raise Unavailable(f"no file could be formatted: {'; '.join(tally.gaps()[:3])}")
    by = " and ".join(programs)
    if is_folder:
        draft.notes.append(
            f"formatted the folder {top or '.'} by {by}: {changed:,} of {programs.total():,} files changed"
        )
    else:
        draft.notes.append(f"formatted the file by {by}" if changed else f"{top} is as {by} would have it")
    draft.notes += (f"not formatted: {gap}" for gap in tally.gaps()[:6])
