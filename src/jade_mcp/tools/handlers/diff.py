"""`diff`."""

from collections.abc import Mapping
from typing import ClassVar, TypedDict

from pydantic import Field

from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.patches import FilePatch, PatchEntry, summary_of
from jade_mcp.tools.reply import Reply
from jade_mcp.workspace.changeset import changes_since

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
    patches = [FilePatch(change) for change in changeset.changes]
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
