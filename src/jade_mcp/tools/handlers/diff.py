"""`diff`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, TypedDict

from pydantic import Field

from jade_mcp.platform.paths import is_under
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.patches import FilePatch, PatchEntry, summary_of
from jade_mcp.tools.reply import Reply
from jade_mcp.workspace.changeset import changes_since
from jade_mcp.workspace.disk import Change
from jade_mcp.workspace.moves import find_moves

_CONTEXT_LINES = 2


class DiffArguments(Arguments):
    target: str = Field("", description="A file or folder")
    since: str = Field("", description="A git revision, rN or cp-N; default HEAD")
    synonyms: ClassVar[Mapping[str, str]] = {"path": "target"}


class DiffResult(TypedDict):
    since: str
    added: int
    removed: int


@tool(DiffArguments, read_only=True, budget=4000)
def diff(args: DiffArguments, call: Call) -> Reply[DiffResult, PatchEntry]:
    """The patch of the working tree, untracked files included."""
    workspace = call.worktree.workspace
    target = workspace.resolve(args.target)
    changeset = changes_since(workspace, args.since.strip(), target)
    notes = [*filter(None, [changeset.note]), *(f"left out: {cause}" for cause in changeset.skipped)]
    changes = changeset.changes
    if target and not all(change.before and change.after for change in changes):
        # The other end of a move may lie outside the target.
        changes = changes_since(workspace, args.since.strip()).changes
    patches = [
        it for it in _patches(changes) if is_under(it.path, target) or is_under(it.moved_from or it.path, target)
    ]
    if not patches:
        if not (workspace.root / target).exists():
            raise workspace.missing(target)
        what = "no readable changes" if changeset.skipped else "no changes"
        return Reply(f"{what}{' in ' + target if target else ''} since {changeset.base}", notes=notes)
    added, removed = sum(patch.added for patch in patches), sum(patch.removed for patch in patches)
    alone = len(patches) == 1
    items = (
        patch.item(_CONTEXT_LINES, labelled=not alone) for patch in patches if not alone or patch.added + patch.removed
    )
    return Reply(
        f"{summary_of(patches)} · since {changeset.base}",
        items,
        notes=notes,
        data={"since": changeset.base, "added": added, "removed": removed},
        unit="files",
        total=len(patches),
    )


def _patches(changes: Sequence[Change]) -> Iterator[FilePatch]:
    moves, by_path = find_moves(changes), {change.path: change for change in changes}
    vacated = set(moves.values())
    for change in changes:
        if old := moves.get(change.path):
            yield FilePatch(Change(change.path, by_path[old].before, change.after), moved_from=old)
        elif change.path not in vacated:
            yield FilePatch(change)
