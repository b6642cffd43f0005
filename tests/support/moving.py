"""Moves without the check that follows an edit, so that a test of many shapes starts no language server."""

from unittest.mock import patch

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


def move_symbol(project, path, symbol, to):
    """Moves a declaration by the rules alone, with no server to verify it. Gives the result, and what is unverified."""
    worktree = project.worktree
    draft, mover = Draft(worktree.workspace), worktree.editing.declaration_mover
    with patch.object(mover, "_verify"), patch.object(worktree.editing.pool, "warm"):
        moved = mover.plan(draft, path, symbol, to, False, None)
    worktree.workspace.commit(draft.changes(), "move", None)
    return moved, "; ".join(draft.tally.gaps())
