"""Applies one of a language server's quick fixes to a draft."""

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import apply_replacements, overlay_of
from jade_mcp.errors import Advice, NotFound, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.diagnostics import Diagnostics, current_problems
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.proposals import read_proposal
from jade_mcp.semantics.reports import report_on


class Fixes:
    """Plans the quick fixes that `diagnostics` offered."""

    def __init__(self, pool: Pool, diagnostics: Diagnostics) -> None:
        self._pool, self._diagnostics = pool, diagnostics

    def plan(self, draft: Draft, path: str, fix_id: str) -> list[str]:
        """The fix is asked for afresh, so it fits the text as it is now, or is refused."""
        path, deadline = draft.source(path).path, Deadline(limits.SERVER_WAIT_SECONDS)
        with self._pool.consult(path, deadline, overlay_of(draft.edits())) as documents:
            report = report_on(documents, [path], deadline)
            offered = self._diagnostics.fixes(documents, current_problems(report, [path]), deadline)
            fix = next((fix for fix in offered if fix.id == fix_id.strip()), None)
            if not fix and not offered and path in report.unchecked:
                raise Unavailable(f"cannot apply {fix_id}: {report.unchecked[path]}")
            if not fix:
                raise NotFound(
                    f"{fix_id} is not on offer in {path}{'; these are:' if offered else ''}",
                    Advice("diagnostics lists the current problems and their fixes.", "diagnostics"),
                    detail="\n".join(f"{each.id} {path}:{each.problem.line}: {each.title}" for each in offered),
                )
            server, action = documents.server, fix.action
            if not action.edit:
                action = server.ask(server.client.code_action_resolve, action, deadline)
            proposal = read_proposal(documents, action.edit if action else None)
            texts = documents.texts.of(proposal.replacements)
        if not texts and not proposal.moves:
            raise Unavailable(f"{server.name} gave no edits for {fix_id} ({fix.title})", "Make the change by hand.")
        apply_replacements(draft, texts, proposal.replacements)
        for old, new in proposal.moves:
            draft.move(old, new)
        return [f"fixed {path}:{fix.problem.line}: {fix.title}"]
