"""The wiring of language servers and edits."""

from functools import partial

from jade_mcp.editing.consequences import PendingCheck
from jade_mcp.editing.declaration_move import DeclarationMover
from jade_mcp.editing.editor import Editor
from jade_mcp.editing.fixes import Fixes
from jade_mcp.editing.formatting import Formatters
from jade_mcp.editing.imports import Importer
from jade_mcp.editing.late_checks import LateChecks
from jade_mcp.editing.move import Mover
from jade_mcp.editing.rename import Renamer
from jade_mcp.editing.served_imports import ServedImports
from jade_mcp.editing.signature.planning import SignatureChanger
from jade_mcp.editing.undo import Undo
from jade_mcp.languages.registry import provided
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.diagnostics import Diagnostics
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.references import References


class Editing:
    """A worktree's engines for references, diagnostics, edits and undo."""

    def __init__(self, worktree: Worktree) -> None:
        workspace, programs, children = worktree.workspace, worktree.programs, worktree.children
        index = worktree.reading.index
        self.pool = Pool(workspace, programs, children, provided("servers", "FAMILY"))
        self.coverage = coverage = Coverage(workspace, index, self.pool)
        self.references = References(coverage)
        self.diagnostics = Diagnostics(coverage)
        self.formatters = Formatters(workspace, programs, children, index)
        check = partial(PendingCheck, coverage)
        self.late_checks = LateChecks(workspace, check)
        self.editor = Editor(workspace, worktree.seen, self.formatters, check, self.late_checks)
        self.undo = Undo(workspace, self.editor)
        self.renamer = Renamer(coverage, self.references)
        self.signatures = SignatureChanger(coverage, self.references, partial(provided, "signatures", "RULES"))
        self.mover = Mover(
            workspace, index, self.pool, provided("imports", "RESOLVER"), partial(provided, "moving", "RULES")
        )
        self.declaration_mover = DeclarationMover(
            workspace, index, self.pool, partial(provided, "transferring", "TRANSFER")
        )
        served = ServedImports(self.pool, self.diagnostics, index)
        self.importer = Importer(workspace, index, self.pool, served, partial(provided, "importing", "IMPORTER"))
        self.fixes = Fixes(self.pool, self.diagnostics, self.importer)

    def close(self) -> None:
        self.late_checks.pause()
        self.formatters.close()
        self.pool.close()
