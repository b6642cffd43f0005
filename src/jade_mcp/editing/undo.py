"""Going back to an earlier revision, as a new one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.editor import Editor, Outcome
from jade_mcp.errors import JadeError, NotFound, OverLimit, Stale, Unsafe, first_few
from jade_mcp.platform.paths import is_under, parents
from jade_mcp.workspace.changeset import changes_since
from jade_mcp.workspace.folders import folders_as_at, set_folders
from jade_mcp.workspace.journal import Entry, Origin, Point
from jade_mcp.workspace.workspace import Workspace

_Histories = dict[str, list[Entry]]


@dataclass(frozen=True)
class Reversal:
    """What to undo: all since `point`, or only in `paths`. With `commands`, what jobs wrote goes too."""

    point: Point
    paths: Sequence[str] = ()
    force: bool = False
    commands: bool = False

    @property
    def origins(self) -> tuple[Origin, ...]:
        """The writers whose changes are undone."""
        return ("edit", "run", "job") if self.commands else ("edit", "run")


class Undo:
    """Restores files from the journal, unless that would lose work that is not the caller's."""

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        self._workspace = workspace
        self._editor = editor

    def revert(self, asked: Reversal, expected_revision: str | None = None) -> Outcome:
        """Restore the files that Jade has changed. The notes name whatever still differs afterwards."""
        edited = self._edited(asked)
        if any(folder in edited for path in edited for folder in parents(path)):
            # One commit cannot turn a folder into a file, or the reverse.
            cleared = self._restore(asked, expected_revision, only_deletions=True)
            outcome = self._restore(asked, None)
            if cleared.written and outcome.written:
                note = f"a file and a folder shared a name, so r{cleared.revision} first removed what was in the way"
                outcome = replace(outcome, notes=[*cleared.notes, note, *outcome.notes])
            outcome = outcome if outcome.written else cleared
        else:
            outcome = self._restore(asked, expected_revision)
        outcome = self._with_folders(asked.point.revision, outcome, asked.paths)
        if found := outcome.assessment:
            # A file that comes back brings its old errors with it.
            back = {change.path for change in outcome.changes if not change.before}
            added = [problem for problem in found.added if problem.path not in back]
            found.added, found.older = added, found.older + len(found.added) - len(added)
        return replace(outcome, notes=[*outcome.notes, *self._still_differing(asked.point)])

    def take_back(self, outcome: Outcome) -> Outcome:
        """Undo exactly one edit, provided that its files still hold what it wrote."""

        def plan(draft: Draft) -> None:
            for change in outcome.changes:
                if draft.track(change.path) != change.after:
                    raise Stale(f"{change.path} has changed since the edit")
                draft.put_state(change.path, change.before)

        undone = self._editor.run(plan, label=f"revert to r{outcome.previous}", format=False)
        self._workspace.remove_empty_folders(self._emptied(outcome.previous, undone))
        return replace(self._with_folders(outcome.previous, undone), assessment=None)

    def _with_folders(self, revision: int, outcome: Outcome, paths: Sequence[str] = ()) -> Outcome:
        """Gives deleted folders their modes again, and brings back those that were empty."""
        workspace = self._workspace
        wanted = folders_as_at(workspace, revision, [workspace.resolve(path, follow_link=False) for path in paths])
        made = set_folders(workspace, outcome.revision if outcome.written else None, wanted)
        return (
            replace(outcome, notes=[*outcome.notes, f"restored empty folders: {first_few(made, 4)}"])
            if made
            else outcome
        )

    def _restore(self, asked: Reversal, expected: str | None, only_deletions: bool = False) -> Outcome:
        journal, point = self._workspace.journal, asked.point

        def is_due(entries: Sequence[Entry]) -> bool:
            return not (only_deletions and entries[0].before)

        def plan(draft: Draft) -> None:
            too_big = set()
            for path, entries in self._edited(asked).items():
                try:
                    if is_due(entries):
                        # Reading it journals any outside change that nothing has noticed yet.
                        draft.track(path)
                except OverLimit:
                    too_big.add(path)
            histories = {path: entries for path, entries in self._edited(asked).items() if path not in too_big}
            if too_big:
                draft.notes.append(f"not restored, as too big to journal first: {first_few(sorted(too_big))}")
            self._guard(asked, histories, draft)
            for path, entries in histories.items():
                if is_due(entries):
                    draft.put_state(path, journal.load(entries[0].before))

        outcome = self._editor.run(plan, label=f"revert to {point.id}", expected_revision=expected, format=False)
        # A command may have made a folder and put nothing in it.
        bare = [] if asked.paths else journal.folders_made(point.revision, asked.origins[1:])
        self._workspace.remove_empty_folders({*self._emptied(point.revision, outcome), *bare})
        return outcome

    def _emptied(self, revision: int, outcome: Outcome) -> set[str]:
        above = {folder for change in outcome.changes if not change.after for folder in parents(change.path)}
        return above.intersection(self._workspace.journal.folders_made(revision))

    def _guard(self, asked: Reversal, histories: _Histories, draft: Draft) -> None:
        others = self._workspace.journal.authors.others()
        shared = others & self._workspace.journal.authors.mine()
        outside = _files_holding(histories, lambda entry: entry.origin in ("outside", "recovery"))
        by_jobs = _files_holding(histories, lambda entry: entry.origin == "job" and not asked.commands)
        theirs = _files_holding(histories, lambda entry: entry.revision in others and entry.revision not in shared)
        unsure = [it for it in _files_holding(histories, lambda entry: entry.revision in shared) if it not in theirs]
        if histories and not asked.force:
            self._refuse_if_head_moved(asked.point, histories)
            losses = {"changed from outside": outside, "edited by another agent": theirs, "changed by a job": by_jobs}
            losses["written while another agent's command ran"] = unsure
            if causes := [f"{how} since {asked.point.id}: {first_few(it)}" for how, it in losses.items() if it]:
                way = "force" if outside or theirs or unsure else "commands"
                raise Unsafe(
                    f"{'; '.join(causes)}; nothing was reverted",
                    f"Pass paths to revert only other files, or {way}=true to overwrite (it can be undone).",
                )
        if overwritten := sorted({*outside, *by_jobs}):
            draft.notes.append(f"overwrote outside changes to {first_few(overwritten, 8)}; they are in the journal")
        if theirs:
            draft.notes.append(f"undid another agent's edits to {first_few(theirs, 8)}; they are in the journal")
        if unsure:
            draft.notes.append(f"undid what may be another agent's changes to {first_few(unsure, 8)}")

    def _edited(self, asked: Reversal) -> _Histories:
        """Each file's changes since it last was as at the point, for the files where Jade made one of them."""
        entries = self._workspace.journal.entries(asked.point.revision)
        undone = (*asked.origins, "recovery")
        wanted: list[str] = []
        for path in asked.paths:
            forms = [self._workspace.resolve(path, follow_link=False), self._workspace.resolve(path)]
            self._workspace.protection.check_changed(forms[0])
            origins = {entry.origin for entry in entries if is_under(entry.path, *forms)}
            if origins.isdisjoint(undone):
                hint = ["A job wrote it: pass commands=true."] if "job" in origins else []
                raise NotFound(f"Jade has not changed {path} since {asked.point.id}", *hint)
            wanted += forms
        histories = _histories([entry for entry in entries if not wanted or is_under(entry.path, *wanted)])
        edited = {path: history for path, history in histories.items() if any(it.origin in undone for it in history)}
        return {path: history for path, history in edited.items() if not self._workspace.protection.freezes(path)}

    def _still_differing(self, point: Point) -> list[str]:
        journal = self._workspace.journal
        histories = _histories(journal.entries(point.revision))
        by_jobs = sorted(path for path, history in histories.items() if all(it.origin == "job" for it in history))
        uncovered, differing = journal.uncovered(point.revision), set(histories)
        if point.dirty is not None:
            # With git's help, a checkpoint also knows the files that Jade never read.
            with suppress(JadeError):
                differing.update(change.path for change in changes_since(self._workspace, point.id).changes)
        protected = sorted(filter(self._workspace.protection.freezes, differing))
        groups = {
            "not restored, as protected": protected,
            f"still different from {point.id}": sorted(differing.difference(by_jobs, uncovered, protected)),
            "left as a job wrote them (commands=true undoes that)": by_jobs,
            "changed by a command, and not covered by undo": uncovered,
        }
        return [f"{why}: {first_few(paths)}" for why, paths in groups.items() if paths]

    def _refuse_if_head_moved(self, point: Point, histories: _Histories) -> None:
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
            if old != now.get(folder, old) and not self._workspace.git.inside(folder).problem:
                step = f"{old[:8] or 'no commit'} → {now[folder][:8]}"
                whose = f"the HEAD of {folder}" if folder else "git's HEAD"
                raise Unsafe(
                    f"{whose} moved since {point.id} ({step}); nothing was reverted",
                    "Pass force=true to restore the files all the same.",
                )


def _histories(entries: Sequence[Entry]) -> _Histories:
    """The changes of each file that differs from what it was before them, since it last did not."""
    histories: _Histories = {}
    shelved: _Histories = {}
    for entry in entries:
        history = histories.setdefault(entry.path, [])
        # Work that was taken away from outside and then put back, as by a stash and its pop, is still its author's.
        earlier = shelved.get(entry.path, []) if entry.origin == "outside" else []
        if returned := [at for at, old in enumerate(earlier) if old.after == entry.after]:
            history[:] = earlier[: returned[0] + 1]
            continue
        history.append(entry)
        if entry.after == history[0].before:
            shelved[entry.path] = history[:-1] if entry.origin == "outside" else []
            del histories[entry.path]
    return histories


def _files_holding(histories: _Histories, is_wanted: Callable[[Entry], bool]) -> list[str]:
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
