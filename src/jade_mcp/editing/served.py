"""Between a draft and a language server: shows it the one, and takes its edits into the other."""

from collections.abc import Iterable, Mapping, Sequence

from jade_mcp.editing.draft import Draft, FileEdit, Splice
from jade_mcp.errors import Stale
from jade_mcp.semantics.proposals import Replacement


def overlay_of(edits: Iterable[FileEdit]) -> dict[str, str | None]:
    return {edit.path: edit.after.text if edit.after else None for edit in edits}


def apply_replacements(draft: Draft, shown: Mapping[str, str], edits: Mapping[str, Sequence[Replacement]]) -> None:
    """`shown` are the texts that the server worked on."""
    for path, was in shown.items():
        if draft.source(path).text != was:
            raise Stale(f"{path} changed while the language server worked on it", "Try again.")
        draft.splice(path, [Splice(start, end, text.replace("\r\n", "\n")) for start, end, text in edits[path]])
