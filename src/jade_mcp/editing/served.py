"""Between a draft and a language server: shows it the one, and takes its edits into the other."""

from collections.abc import Iterable, Sequence

from jade_mcp.editing.draft import Draft, FileEdit, Splice
from jade_mcp.errors import Stale
from jade_mcp.semantics.mentions import Mention, clipped
from jade_mcp.semantics.proposals import Replacement


def overlay_of(edits: Iterable[FileEdit]) -> dict[str, str | None]:
    return {edit.path: edit.after.text if edit.after else None for edit in edits}


def apply_replacements(draft: Draft, path: str, shown: str, replacements: Sequence[Replacement]) -> None:
    """`shown` is the text that the server worked on."""
    if draft.source(path).text != shown:
        raise Stale(f"{path} changed while the language server worked on it", "Try again.")
    draft.splice(path, [Splice(start, end, text.replace("\r\n", "\n")) for start, end, text in replacements])


def shown_match(mention: Mention, name: str) -> str:
    return f"{mention.path}:{mention.line}: {clipped(mention.text, name)}"


def first_reason(reasons: Sequence[str]) -> str:
    return f"{reasons[0]}, and {len(reasons) - 1:,} more" if len(reasons) > 1 else reasons[0]
