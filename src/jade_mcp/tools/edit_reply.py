"""What every edit tool answers: the revisions, what changed, the new lines in place, and what the edit broke."""

import stat
from collections.abc import Iterator, Sequence
from typing import Literal, Never, NotRequired, TypedDict

from jade_mcp.editing.consequences import Assessment
from jade_mcp.editing.editor import Outcome
from jade_mcp.errors import first_few
from jade_mcp.index.symbols import changed_symbols
from jade_mcp.tools.patches import FilePatch, PatchEntry, summary_of
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.reply import Item, Reply, counted, dotted, prose
from jade_mcp.workspace.diffs import TextDiff

_FILES_NAMED = 20
_HUNKS_VIEWED = 3
_LINES_VIEWED = 4
_VIEW_WIDTH = 120
_PROBLEMS_SHOWN = 12
_GAPS_SHOWN = 6
_SWEEPS = (
    "signature of ",
    "imports of ",
    "moved declaration ",
    "rewrote ",
    "deleted the folder ",
    "formatted the ",
    "resolved ",
)
_SWEPT_NAMED = 3


class RemarkEntry(TypedDict, total=False):
    """A note on an edit, or an error that the edit added."""

    note: str
    path: str
    line: int
    message: str


class EditResult(TypedDict):
    revision: str
    written: bool
    previousRevision: NotRequired[str]
    files: NotRequired[list[PatchEntry]]
    checked: NotRequired[list[str]]
    notChecked: NotRequired[list[str]]
    newErrors: NotRequired[int]
    # Only from `apply`.
    check: NotRequired[str]
    proof: NotRequired[str]
    reverted: NotRequired[bool]


EditReply = Reply[EditResult, PatchEntry | RemarkEntry]
# How much is said of the files that were written, from most to least.
Detail = Literal["lines", "symbols", "statuses", "paths"]


def edit_reply(outcome: Outcome, detail: Detail = "lines", state: str = "on disk", terse: bool = False) -> EditReply:
    """`state` ends line 1. A `terse` reply leaves out what the caller cannot act on."""
    sources = {edit.path: edit for edit in outcome.edits}
    patches = [FilePatch(change, sources.get(change.path)) for change in outcome.changes]
    result, revision = _result(outcome, patches), outcome.revision
    if not patches and outcome.written:
        return Reply(f"r{outcome.previous} → r{revision} · no file changed", prose(outcome.notes), data=result)
    if not patches:
        return Reply(f"no change · still r{revision}", prose(outcome.notes), data=result)
    remarks = [Item(note, data=RemarkEntry(note=note)) for note in outcome.notes]
    remarks += _checked(outcome.assessment, terse)
    if not outcome.written:
        diffs = [patch.item(context=1, labelled=len(patches) > 1) for patch in patches]
        headline = f"dry run · {summary_of(patches)} · nothing written, still r{revision}"
        return Reply(headline, [*remarks, *diffs], data=result)
    if outcome.meanwhile:
        # The files may no longer hold the edit, and the errors may be another's.
        changed = f"{first_few(outcome.meanwhile, 3)} changed during the check, so this may not be of your edit"
        state = dotted(changed, state.removeprefix("on disk").removeprefix(" · "))
    if terse and state == "on disk" and not outcome.worktree:
        state = ""
    where = f" in worktree {outcome.worktree}" if outcome.worktree else ""
    headline = dotted(f"r{outcome.previous} → r{revision}", summary_of(patches), state + where)
    moves = any(note.startswith("moved ") for note in outcome.notes)
    if any(note.startswith(_SWEEPS) for note in outcome.notes):
        # Their own notes say what was done, and to list every file would cost more than the call.
        names = [first_few([it.path for it in patches], _SWEPT_NAMED)] if len(patches) > 1 else []
        return Reply(headline, [*prose(names), *remarks], data=result)
    return Reply(headline, [*_files(patches, "statuses" if terse else detail, moves), *remarks], data=result)


def _result(outcome: Outcome, patches: Sequence[FilePatch]) -> EditResult:
    result = EditResult(revision=f"r{outcome.revision}", written=outcome.written)
    if outcome.written:
        result["previousRevision"] = f"r{outcome.previous}"
    if patches:
        result["files"] = [patch.fields for patch in patches[:_FILES_NAMED]]
    if found := outcome.assessment:
        unchecked = [*found.unchecked, *_no_checker(found)]
        result.update({"checked": found.checked, "notChecked": unchecked, "newErrors": len(found.added)})
    return result


def _files(patches: Sequence[FilePatch], detail: Detail, moves: bool) -> Iterator[Item[Never]]:
    alone = len(patches) == 1
    if detail == "lines" and moves:
        # A move's own note says where the files went.
        gone = {it.before.data for it in patches if it.before and not it.after}
        come = {it.after.data for it in patches if it.after and not it.before}
        patches = [it for it in patches if not _only_moved(it, gone & come)]
    if detail in ("statuses", "paths"):
        names = [
            it.path if detail == "paths" or it.status == "modified" else f"{it.path} ({it.status})" for it in patches
        ]
        if not alone:
            yield Item(first_few(names, _FILES_NAMED))
        return
    for patch in patches[:_FILES_NAMED]:
        head = dotted("" if alone else patch.summary, _symbols(patch))
        shown = detail == "lines" and alone and patch.status == "modified"
        body = "\n".join(_view(patch.diff)) if shown and patch.diff else ""
        if head or body:
            yield Item(head, body)
    if len(patches) > _FILES_NAMED:
        yield Item(f"and {counted(len(patches) - _FILES_NAMED, 'more file')}")


def _only_moved(patch: FilePatch, moved: set[bytes]) -> bool:
    source = patch.before or patch.after
    return patch.status != "modified" and source is not None and source.data in moved


def _symbols(patch: FilePatch) -> str:
    if patch.status != "modified" or not (patch.before and patch.after) or stat.S_ISLNK(patch.mode):
        return ""
    groups: dict[str, list[str]] = {}
    for change, name in changed_symbols(patch.path, patch.before.text, patch.after.text):
        groups.setdefault(change, []).append(name)
    return "; ".join(f"{change} {first_few(names, 6)}" for change, names in groups.items())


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


def _no_checker(assessment: Assessment) -> list[str]:
    return [f"no checker for {first_few(assessment.documents, 1)}"] if assessment.documents else []


def _checked(assessment: Assessment | None, terse: bool) -> Iterator[Item[RemarkEntry]]:
    if assessment is None:
        yield Item("not checked: not a text file")
        return
    # That a document has no checker is said only in place of saying nothing.
    gaps = assessment.unchecked or ([] if terse or assessment.checked else _no_checker(assessment))
    if assessment.checked:
        clean = "no new errors in what was checked" if gaps else "no new errors"
        added = counted(len(assessment.added), "new error") if assessment.added else clean
        older = f"{assessment.older:,} older" if assessment.older else ""
        if not terse:
            yield Item(dotted(f"checked: {', '.join(assessment.checked)}", added, older))
        else:
            yield Item(added.replace("errors", "syntax errors") if assessment.checked == ["syntax"] else added)
    for problem in assessment.added[:_PROBLEMS_SHOWN]:
        fields = RemarkEntry(path=problem.path, line=problem.line, message=problem.message)
        yield Item(f"{problem.path}:{problem.line}: {clip(problem.message, 400)}", data=fields)
    if rest := assessment.added[_PROBLEMS_SHOWN:]:
        yield Item(f"and {len(rest):,} more, in {first_few(sorted({problem.path for problem in rest}), 8)}")
    if gaps:
        more = f"; and {counted(len(gaps) - _GAPS_SHOWN, 'more reason')}" if gaps[_GAPS_SHOWN:] else ""
        yield Item(f"not checked: {'; '.join(gaps[:_GAPS_SHOWN])}{more}")
    elif assessment.others and not terse:
        yield Item(f"checked {counted(assessment.others, 'other file')} that may use what changed")
    yield from prose(assessment.notes)
