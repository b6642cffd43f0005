"""Moves without the check that follows an edit, so that a test of many shapes starts no language server."""

from jade_mcp.editing.draft import Draft


def move(project, *moves, force=False):
    """Makes the moves, given as pairs, in one edit. Gives the last one's result, and what is unverified."""
    worktree = project.worktree
    draft = Draft(worktree.workspace)
    for path, to in moves:
        moved = worktree.editing.mover.plan(draft, path, to, force, None)
    draft.finish()
    worktree.workspace.commit(draft.changes(), "move", None)
    return moved, "; ".join(draft.tally.gaps())
