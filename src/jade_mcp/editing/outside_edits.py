"""Edits that the caller makes with tools of its own, taken into the journal and checked as if Jade had made them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from jade_mcp.editing.editor import Editor, Outcome
from jade_mcp.errors import JadeError
from jade_mcp.platform.paths import parents
from jade_mcp.workspace.disk import Change
from jade_mcp.workspace.paths import check_writable_name
from jade_mcp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Announced:
    """The files that an edit is about to write, as they are at `revision`. `folders` do not exist yet."""

    revision: int
    paths: list[str]
    folders: set[str]


def editable(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """Those of the files that Jade may write, and so could restore."""
    found = []
    for given in paths:
        with suppress(JadeError):
            path = workspace.resolve(given)
            check_writable_name(path)
            workspace.protection.check_changed(path)
            found.append(path)
    return found


def announce(workspace: Workspace, paths: Sequence[str]) -> Announced:
    """Journal the files as they are now."""
    known = []
    with workspace.exclusive():
        for path in dict.fromkeys(editable(workspace, paths)):
            with suppress(JadeError):
                workspace.journal.remember(path, workspace.state_of(path))
                known.append(path)
        above = {folder for path in known for folder in parents(path)}
        return Announced(workspace.revision, known, {it for it in above if not (workspace.root / it).exists()})


def adopt(editor: Editor, announced: Announced, label: str) -> Outcome | None:
    """Make the caller's own of what became of the announced files, and learn what it broke. None if nothing did."""
    workspace, journal, paths = editor.workspace, editor.workspace.journal, announced.paths
    heads = workspace.git.heads(workspace.git.holders(paths))
    with workspace.exclusive():
        revisions = journal.claim(announced.revision, "edit", heads, only=_noticed(workspace, announced))
        if found := workspace.tracker.differences(paths):
            revisions.add(journal.record("edit", found, 0, label, heads, sorted(announced.folders)))
        own = [entry for entry in journal.entries(announced.revision) if entry.revision in revisions]
    workspace.files.mark_changed(paths)
    workspace.tracker.written(paths)
    # Another agent may have edited the file since it was announced, while the host was asking its user.
    before, after = {it.path: it.before for it in reversed(own)}, {it.path: it.after for it in own}
    changes = [Change(path, journal.load(before[path]), journal.load(after[path])) for path in after]
    if not (changes := [change for change in changes if change.before != change.after]):
        return None
    edits, assessment = editor.review(changes)
    last = max(revisions)
    return Outcome(last, True, changes, edits, (), assessment, revisions=last - min(revisions) + 1)


def _noticed(workspace: Workspace, announced: Announced) -> set[int]:
    """The revisions in which another call came upon this edit first, and upon nothing else."""
    entries = workspace.journal.entries(announced.revision)
    mixed = {entry.revision for entry in entries if entry.path not in announced.paths}
    return {entry.revision for entry in entries} - mixed
