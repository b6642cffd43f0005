"""The change transaction: plan on a draft, format, commit, and learn what the edit broke."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from jade_mcp.editing.consequences import Assessment, PendingCheck
from jade_mcp.editing.draft import Draft, FileEdit
from jade_mcp.editing.formatting import Formatters
from jade_mcp.editing.late_checks import LateChecks
from jade_mcp.editing.seen import Seen
from jade_mcp.errors import JadeError, Stale
from jade_mcp.workspace.commit import Conflict
from jade_mcp.workspace.disk import Change, read_state
from jade_mcp.workspace.folders import set_folders
from jade_mcp.workspace.journal import parse_revision
from jade_mcp.workspace.workspace import Workspace

Plan = Callable[[Draft], None]


@dataclass(frozen=True)
class Outcome:
    """`revision` is the new one, or the current one if nothing was `written`."""

    revision: int
    written: bool
    changes: Sequence[Change]
    edits: Sequence[FileEdit]
    notes: Sequence[str]
    assessment: Assessment | None = None
    deleted_names: Sequence[str] = ()
    worktree: str = ""  # named only where the repository has several
    revisions: int = 1  # how many it took
    meanwhile: Sequence[str] = ()  # the files that others changed before its check had ended, where that matters

    @property
    def previous(self) -> int:
        return self.revision - self.revisions


class Staging(Protocol):
    """Has an edit written in two revisions, with something done in between."""

    def first(self, draft: Draft) -> Sequence[Change]:
        """The changes to write ahead of the rest. A file may be given a state on the way to its last one."""

    def between(self) -> None: ...


@dataclass
class Editor:
    """The one way in which files are written. `check` is called while the disk still holds the old text."""

    workspace: Workspace
    seen: Seen
    formatters: Formatters
    check: Callable[..., PendingCheck]
    late_checks: LateChecks

    def run(
        self,
        plan: Plan,
        *,
        label: str,
        expected_revision: str | None = None,
        dry_run: bool = False,
        format: bool = True,
        cancelled: threading.Event | None = None,
        staging: Staging | None = None,
    ) -> Outcome:
        """`plan` may be called a second time, on a new draft, if another edit got to one of its files first."""
        expected = parse_revision(expected_revision) if expected_revision else None
        self.late_checks.pause()

        began = self.workspace.revision

        def attempt() -> tuple[Outcome, PendingCheck | None]:
            self.workspace.expect_revision(expected)
            draft = Draft(self.workspace, cancelled)
            plan(draft)
            draft.finish()
            if format:
                self.formatters.format(draft)
            changes, edits, notes = draft.changes(), draft.edits(), list(dict.fromkeys(draft.notes))
            revision = self.workspace.revision
            if not changes and not draft.removed_folders:
                return Outcome(revision, False, (), (), notes), None
            early = staging.first(draft) if staging and not dry_run else ()
            pending = self.check(edits, draft.tally) if edits else None
            draft.stop_if_cancelled()
            count = 1
            if staging and early:
                revision, count = self._commit_in_two(early, staging, changes, label, expected)
            elif not dry_run:
                revision = self.workspace.commit(changes, label, expected, cancelled)
            if not dry_run:
                set_folders(self.workspace, revision, dict.fromkeys(draft.removed_folders))
                for edit in edits:
                    self.seen.wrote(*edit)
            worktree = str(self.workspace.root) if self.workspace.git.has_other_worktrees() else ""
            names = draft.deleted_names
            return Outcome(revision, not dry_run, changes, edits, notes, None, names, worktree, count), pending

        try:
            outcome, pending = attempt()
        except Conflict:
            if staging:
                raise
            # Planning under the lock cannot lose the race again, but holds up other edits, so it comes second.
            with self.workspace.exclusive():
                outcome, pending = attempt()
        # This waits for a language server, so it is outside any lock.
        outcome = replace(outcome, assessment=pending.after(not dry_run)) if pending else outcome
        if outcome.assessment and outcome.assessment.ran_out and outcome.written:
            self.late_checks.owe(outcome.edits, outcome.previous)
        return self.noting_others(outcome, began) if outcome.written else outcome

    def noting_others(self, outcome: Outcome, since: int) -> Outcome:
        """The edit's own files may have changed again. And an error that it seems to add may be another edit's."""
        meanwhile = self.altered_since(outcome)
        if outcome.assessment and outcome.assessment.added:
            entries = self.workspace.journal.entries(since)
            meanwhile += [it.path for it in entries if not outcome.previous < it.revision <= outcome.revision]
        return replace(outcome, meanwhile=sorted(set(meanwhile)))

    def altered_since(self, outcome: Outcome) -> list[str]:
        """The files of an edit that no longer hold what it wrote."""

        def holds(change: Change) -> bool:
            with suppress(JadeError):
                return read_state(self.workspace.root, change.path) == change.after
            return False

        return [change.path for change in outcome.changes if not holds(change)]

    def review(self, changes: Sequence[Change]) -> tuple[list[FileEdit], Assessment | None]:
        """What a command's changes broke, as far as they are still on disk."""
        self.late_checks.pause()
        backwards = Draft(self.workspace)
        for change in changes:
            with suppress(JadeError):
                if backwards.track(change.path) == change.after:
                    backwards.put_state(change.path, change.before)
        edits = [edit._replace(before=edit.after, after=edit.before) for edit in backwards.edits()]
        return edits, self.check(edits, late=True).after(True) if edits else None

    def _commit_in_two(
        self, early: Sequence[Change], staging: Staging, changes: Sequence[Change], label: str, expected: int | None
    ) -> tuple[int, int]:
        """The last revision, and how many there were from the first. Both parts are written, or neither stays."""
        first = self.workspace.commit(early, label, expected)
        reached = {change.path: change.after for change in early}
        rest = [Change(it.path, reached.get(it.path, it.before), it.after) for it in changes]
        try:
            staging.between()
            last = self.workspace.commit([change for change in rest if change.before != change.after], label)
        except JadeError as error:
            try:
                self.workspace.commit([Change(it.path, it.after, it.before) for it in early], f"revert to r{first - 1}")
            except JadeError:
                cause = error.cause.removesuffix("; nothing was written")
                raise Stale(f"{cause}; only the tests were written, as r{first}", "Send the rest again.") from error
            self.workspace.remove_empty_folders(self.workspace.journal.folders_made(first - 1, ["edit"]))
            raise
        return last, last - first + 1
