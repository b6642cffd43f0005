"""Between a draft and a language server: shows it the one, and takes its edits into the other."""

from collections.abc import Sequence

from jade_mcp.editing.draft import Draft, Splice
from jade_mcp.errors import Stale
from jade_mcp.semantics.mentions import Mention, clipped
from jade_mcp.semantics.proposals import Replacement


def overlay_of(draft: Draft) -> dict[str, str | None]:
    return {edit.path: edit.after.text if edit.after else None for edit in draft.edits()}


def apply_replacements(draft: Draft, path: str, shown: str, replacements: Sequence[Replacement]) -> None:
    """`shown` is the text that the server worked on. New lines take the file's ending."""
    if draft.source(path).text != shown:
        raise Stale(f"{path} changed while the language server worked on it", "Try again.")
    ending = "\r\n" if shown.partition("\n")[0].endswith("\r") else "\n"
    splices = [
        Splice(start, end, text.replace("\r\n", "\n").replace("\n", ending)) for start, end, text in replacements
    ]
    draft.splice(path, splices)


def shown_match(mention: Mention, name: str) -> str:
    return f"{mention.path}:{mention.line}: {clipped(mention.text, name)}"
