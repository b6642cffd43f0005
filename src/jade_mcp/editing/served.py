"""Between a draft and a language server: shows it the one, and takes its edits into the other."""

from collections.abc import Iterable, Mapping, Sequence

from jade_mcp.editing.draft import Draft, FileEdit, Splice
from jade_mcp.errors import Stale, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.diagnostics import Fix
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.proposals import Replacement, read_proposal


def overlay_of(edits: Iterable[FileEdit]) -> dict[str, str | None]:
    return {edit.path: edit.after.text if edit.after else None for edit in edits}


def apply_replacements(draft: Draft, shown: Mapping[str, str], edits: Mapping[str, Sequence[Replacement]]) -> None:
    """`shown` are the texts that the server worked on."""
    for path, was in shown.items():
        if draft.source(path).text != was:
            raise Stale(f"{path} changed while the language server worked on it", "Try again.")
        draft.splice(path, [Splice(start, end, text.replace("\r\n", "\n")) for start, end, text in edits[path]])


def apply_fix(draft: Draft, documents: Documents, fix: Fix, deadline: Deadline) -> None:
    server, action = documents.server, fix.action
    if not action.edit:
        action = server.ask(server.client.code_action_resolve, action, deadline)
    proposal = read_proposal(documents, action.edit if action else None)
    texts = documents.texts.of(proposal.replacements)
    if not texts and not proposal.moves:
        raise Unavailable(f"{server.name} gave no edits for {fix.id} ({fix.title})", "Make the change by hand.")
    apply_replacements(draft, texts, proposal.replacements)
    for old, new in proposal.moves:
        draft.move(old, new)
