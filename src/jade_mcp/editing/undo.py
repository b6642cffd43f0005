"""Going back to an earlier revision, as a new one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Editor, Outcome
from jade_mcp.errors import NotFound, Stale, Unsafe, first_few
from jade_mcp.platform.paths import is_under, parents
from jade_mcp.workspace.journal import Entry, Point
from jade_mcp.workspace.workspace import Workspace


class Undo:
    """Restores files from the journal, unless that would lose work that is not the caller's."""

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        self._workspace = workspace
        self._editor = editor

    def revert(
        self, point: Point, paths: Sequence[str] = (), force: bool = False, expected_revision: str | None = None
    ) -> Outcome:
        """Restore the files that Jade has changed since `point`; with `paths`, only those files and folders."""
        edited = self._edited(point, paths)
        if any(folder in edited for path in edited for folder in parents(path)):
            # One commit cannot turn a folder into a file, or the reverse.
            cleared = self._restore(point, paths, force, expected_revision, only_deletions=True)
            rest = self._restore(point, paths, force, None)
            if cleared.written and rest.written:
                note = f"a file and a folder shared a name, so r{cleared.revision} first removed what was in the way"
                return replace(rest, notes=[*cleared.notes, note, *rest.notes])
            return rest if rest.written else cleared
        return self._restore(point, paths, force, expected_revision)

    def _restore(
        self, point: Point, paths: Sequence[str], force: bool, expected: str | None, only_deletions: bool = False
    ) -> Outcome:
        journal = self._workspace.journal

        def is_due(entries: Sequence[Entry]) -> bool:
            return not (only_deletions and entries[0].before)

        def plan(draft: Draft) -> None:
            for path, entries in self._edited(point, paths).items():
                if is_due(entries):
                    # Reading it journals any outside change that nothing has noticed yet.
                    draft.track(path)
            histories = self._edited(point, paths)
            others = journal.edits_by_others()
            outside = _files_holding(histories, lambda entry: entry.origin != "edit")
            theirs = _files_holding(histories, lambda entry: entry.revision in others)
            if histories and not force:
                self._refuse_if_head_moved(point, histories)
                _refuse_to_overwrite(point, outside, theirs)
            if outside:
                draft.notes.append(f"overwrote outside changes to {first_few(outside, 8)}; they are in the journal")
            if theirs:
                draft.notes.append(f"undid another agent's edits to {first_few(theirs, 8)}; they are in the journal")
            for path, entries in histories.items():
                if is_due(entries):
                    draft.put_state(path, journal.load(entries[0].before))

        outcome = self._editor.run(plan, label=f"revert to {point.id}", expected_revision=expected, format=False)
        self._workspace.remove_empty_folders(journal.folders_made(point.revision), outcome.changes)
        return outcome

    def take_back(self, outcome: Outcome) -> Outcome:
        """Undo exactly one edit, provided that its files still hold what it wrote."""

        def plan(draft: Draft) -> None:
            for change in outcome.changes:
                if draft.track(change.path) != change.after:
                    raise Stale(f"{change.path} has changed since the edit")
                draft.put_state(change.path, change.before)

        undone = self._editor.run(plan, label=f"revert to r{outcome.revision - 1}", format=False)
        self._workspace.remove_empty_folders(self._workspace.journal.folders_made(outcome.revision - 1), undone.changes)
        return replace(undone, assessment=None)

    def _edited(self, point: Point, paths: Sequence[str]) -> dict[str, list[Entry]]:
        """Each file's changes since it last was as at `point`, for the files where Jade made one of them."""
        entries = self._workspace.journal.entries(point.revision)
        wanted: list[str] = []
        for path in paths:
            forms = [self._workspace.resolve(path, follow_link=False), self._workspace.resolve(path)]
            if not any(is_under(entry.path, *forms) and entry.origin != "outside" for entry in entries):
                raise NotFound(f"Jade has not changed {path} since {point.id}")
            wanted += forms
        histories: dict[str, list[Entry]] = {}
        for entry in entries:
            if not wanted or is_under(entry.path, *wanted):
                history = histories.setdefault(entry.path, [])
                history.append(entry)
                if entry.after == history[0].before:
                    del histories[entry.path]
        return {path: history for path, history in histories.items() if any(it.origin != "outside" for it in history)}

    def _refuse_if_head_moved(self, point: Point, histories: dict[str, list[Entry]]) -> None:
        # An edit made after the last commit can be undone, however old the revision before it.
        earlier = {
            (folder, head)
            for path, entries in histories.items()
            for entry in entries
            for folder, head in entry.heads.items()
            if entry.origin in ("edit", "run", "job") and is_under(path, folder)
        }
        expected = [*([] if point.head is None else [("", point.head)]), *sorted(earlier)]
        now = self._workspace.git.heads({folder for folder, _ in expected if folder})
        for folder, old in expected:
            if old != now[folder] and not self._workspace.git.inside(folder).problem:
                step = f"{old[:8] or 'no commit'} → {now[folder][:8]}"
                whose = f"the HEAD of {folder}" if folder else "git's HEAD"
                raise Unsafe(
                    f"{whose} moved since {point.id} ({step}); nothing was reverted",
                    "Pass force=true to restore the files all the same.",
                )


def _refuse_to_overwrite(point: Point, outside: list[str], theirs: list[str]) -> None:
    losses = {"changed from outside": outside, "edited by another agent": theirs}
    if causes := [f"{how} since {point.id}: {first_few(paths)}" for how, paths in losses.items() if paths]:
        raise Unsafe(
            f"{'; '.join(causes)}; nothing was reverted",
            "Pass paths to revert only other files, or force=true to overwrite (it can be undone).",
        )


def _files_holding(histories: dict[str, list[Entry]], is_wanted: Callable[[Entry], bool]) -> list[str]:
    return [path for path, entries in histories.items() if any(map(is_wanted, _still_standing(entries)))]


def _still_standing(entries: Sequence[Entry]) -> list[Entry]:
    """A change that was itself undone again, by anyone, has nothing left to lose."""
    standing: list[Entry] = []
    for entry in entries:
        versions = [entries[0].before, *(earlier.after for earlier in standing)]
        if entry.after in versions:
            del standing[versions.index(entry.after) :]
        else:
            standing.append(entry)
    return standing
