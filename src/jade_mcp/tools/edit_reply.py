"""What every edit tool answers: the revisions, what changed, the new lines in place, and what the edit broke."""

import stat
from collections.abc import Iterator, Sequence

from jade_mcp.editing.consequences import Assessment
from jade_mcp.editing.editor import Outcome
from jade_mcp.index.symbols import changed_symbols
from jade_mcp.tools.patches import FilePatch
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.reply import Item, Reply, counted, listed
from jade_mcp.workspace.diffs import TextDiff

_FILES_NAMED = 20
_HUNKS_VIEWED = 3
_LINES_VIEWED = 4
_VIEW_WIDTH = 120
_PROBLEMS_SHOWN = 12


def edit_reply(outcome: Outcome, *, view: bool = True, symbols: bool = True, state: str = "on disk") -> Reply:
    """`state` ends line 1. Without `view`, no lines are shown; without `symbols`, only the files are named."""
    data: dict[str, object] = {"revision": f"r{outcome.revision}", "written": outcome.written}
    if not outcome.changes:
        return Reply(f"no change · still r{outcome.revision}", [Item(note) for note in outcome.notes], data=data)
    sources = {edit.path: edit for edit in outcome.edits}
    patches = [FilePatch(change, sources.get(change.path)) for change in outcome.changes]
    alone = len(patches) == 1
    totals = f"+{sum(patch.added for patch in patches)} -{sum(patch.removed for patch in patches)}"
    subject = patches[0].summary if alone else f"{counted(len(patches), 'file')} · {totals}"
    if outcome.written:
        data["previousRevision"] = f"r{outcome.revision - 1}"
        where = f" in worktree {outcome.worktree}" if outcome.worktree else ""
        headline = f"r{outcome.revision - 1} → r{outcome.revision} · {subject} · {state}{where}"
        items = list(_files(patches, view) if symbols else _file_names(patches))
    else:
        headline = f"dry run · {subject} · nothing written, still r{outcome.revision}"
        items = [patch.item(context=1, labelled=not alone) for patch in patches]
    data["files"] = [patch.fields for patch in patches[:_FILES_NAMED]]
    notes = [Item(note, data={"note": note}) for note in outcome.notes]
    checked = list(_checked(outcome.assessment, data))
    return Reply(headline, [*items, *notes, *checked] if outcome.written else [*notes, *checked, *items], data=data)


def _files(patches: Sequence[FilePatch], view: bool) -> Iterator[Item]:
    for number, patch in enumerate(patches[:_FILES_NAMED]):
        head = " · ".join(filter(None, [patch.summary if len(patches) > 1 else "", _symbols(patch)]))
        shown = view and len(patches) == 1 and patch.status == "modified"
        body = "\n".join(_view(patch.diff)) if shown and patch.diff else ""
        if head or body:
            yield Item(head, body)
        if number == _FILES_NAMED - 1 and len(patches) > _FILES_NAMED:
            yield Item(f"and {counted(len(patches) - _FILES_NAMED, 'more file')}")


def _file_names(patches: Sequence[FilePatch]) -> Iterator[Item]:
    if len(patches) > 1:
        names = [patch.path + f" ({patch.status})" * (patch.status != "modified") for patch in patches]
        yield Item(listed(names, _FILES_NAMED))


def _symbols(patch: FilePatch) -> str:
    if patch.status != "modified" or not (patch.before and patch.after) or stat.S_ISLNK(patch.mode):
        return ""
    groups: dict[str, list[str]] = {}
    for change, name in changed_symbols(patch.path, patch.before.text, patch.after.text):
        groups.setdefault(change, []).append(name)
    return "; ".join(f"{change} {listed(names, 6)}" for change, names in groups.items())


def _view(diff: TextDiff) -> Iterator[str]:
    """The caller wrote the new lines, so only their edges and their numbers are news. A deletion shows its seam."""
    last = 0
    for hunk in diff.hunks[:_HUNKS_VIEWED]:
        numbers = list(range(hunk.new_start + 1, hunk.new_end + 1))
        if not hunk.old_end > hunk.old_start or not numbers:
            neighbours = [hunk.new_start, hunk.new_end + 1]
            numbers = sorted([*numbers, *(n for n in neighbours if 0 < n <= len(diff.new) and diff.new[n - 1].strip())])
        filled = [number for number in numbers if number > last and diff.new[number - 1].strip()]
        last = max(filled, default=last)
        long = len(filled) > _LINES_VIEWED
        for number in (filled[0], 0, filled[-1]) if long else filled:
            yield f"{number}: {clip(diff.new[number - 1].rstrip(), _VIEW_WIDTH)}" if number else "…"
    if len(diff.hunks) > _HUNKS_VIEWED:
        yield f"and {counted(len(diff.hunks) - _HUNKS_VIEWED, 'more place')}"


def _checked(assessment: Assessment | None, data: dict[str, object]) -> Iterator[Item]:
    if assessment is None:
        yield Item("not checked: not a text file")
        return
    data |= {"checked": assessment.checked, "notChecked": assessment.unchecked, "newErrors": len(assessment.added)}
    if assessment.checked:
        added = counted(len(assessment.added), "new error") if assessment.added else "no new errors"
        older = f" · {assessment.older:,} older" if assessment.older else ""
        yield Item(f"checked: {', '.join(assessment.checked)} · {added}{older}")
    for problem in assessment.added[:_PROBLEMS_SHOWN]:
        fields = {"path": problem.path, "line": problem.line, "message": problem.message}
        yield Item(f"{problem.path}:{problem.line}: {clip(problem.message, 400)}", data=fields)
    if rest := assessment.added[_PROBLEMS_SHOWN:]:
        yield Item(f"and {len(rest):,} more, in {listed(sorted({problem.path for problem in rest}))}")
    if assessment.unchecked:
        yield Item(f"not checked: {'; '.join(assessment.unchecked[:4])}")
    yield from (Item(note) for note in assessment.notes)
