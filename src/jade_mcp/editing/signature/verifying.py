"""Asks the server what a change of parameters would break, before anything is written."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import overlay_of
from jade_mcp.errors import Unsafe
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import Problem, Report, report_on
from jade_mcp.semantics.review import TextChange, review
from jade_mcp.semantics.waiting import NotReady

FORCE = "Mend these in the same apply, or send force=true."
_ERRORS_SHOWN = 10


@dataclass
class Verification:
    """The errors in `paths` before the change, to hold later ones against."""

    name: str
    new_names: Sequence[str]
    paths: Sequence[str]
    texts: dict[str, str]
    before: Report

    @classmethod
    def begin(
        cls, documents: Documents, name: str, new_names: Sequence[str], paths: Sequence[str], deadline: Deadline
    ) -> "Verification":
        paths = [path for path in dict.fromkeys(paths) if documents.serves(path)][: limits.SERVER_OPEN_FILES]
        return cls(
            name, new_names, paths, documents.texts.of(paths), report_on(documents, paths, deadline, saved=False)
        )

    def added(self, documents: Documents, deadline: Deadline) -> list[Problem]:
        """The errors that the server's present text has gained. The edit's check names what it skips."""
        now = documents.texts.of(self.paths)
        changes = [TextChange(path, text, now.get(path)) for path, text in self.texts.items() if text != now.get(path)]
        after = report_on(documents, self.paths, deadline, saved=False)
        result = review(self.before, after, self.paths, changes, {})
        if result.undated or (result.unchecked and not deadline.remaining):
            raise NotReady(f"{documents.server.name} did not check the result in time")
        # An old error may quote the parameters, and so come back in other words.
        gained = _kinds(after) - _kinds(self.before)
        return [each for each in result.added if _kind(each) in gained and not self._is_only_unused(each)]

    def refuse_at_the_end(
        self, errors: Sequence[Problem], draft: Draft, pool: Pool, cancelled: threading.Event | None
    ) -> None:
        """Later edits of the same call may yet mend them, as when one takes a dropped parameter out of the body."""
        planned = overlay_of(draft.edits())

        def refuse() -> None:
            remaining, final = list(errors), overlay_of(draft.edits())
            if final != planned:
                deadline = Deadline(limits.SERVER_WAIT_SECONDS, cancelled)
                with pool.consult(self.paths[0], deadline, final) as documents:
                    ours = {each.message for each in errors}
                    remaining = [each for each in self.added(documents, deadline) if each.message in ours]
            if remaining:
                raise Unsafe(
                    f"the new parameters of {self.name} would add {len(remaining):,} "
                    f"error{'s' if remaining[1:] else ''} ({self.before.source}), so no edit was made",
                    FORCE,
                    detail="\n".join(each.shown for each in remaining[:_ERRORS_SHOWN]),
                )

        draft.last_steps.append(refuse)

    def _is_only_unused(self, problem: Problem) -> bool:
        """A new parameter is unused until the body is edited. The check after the edit still reports it."""
        is_unused = problem.raw is not None and lsp.DiagnosticTag.Unnecessary in (problem.raw.tags or ())
        return is_unused and any(word_pattern(name).search(problem.message) for name in self.new_names)


def _kind(problem: Problem) -> tuple[str, object]:
    return problem.path, (problem.raw and problem.raw.code) or problem.message


def _kinds(report: Report) -> Counter[tuple[str, object]]:
    return Counter(_kind(each) for found in report.problems.values() for each in found if each.severity == "error")
