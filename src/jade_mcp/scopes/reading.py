"""The wiring of the index."""

from jade_mcp.index.contents import Contents
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.dependencies.sources import DependencySources
from jade_mcp.index.entry_points import EntryPoints
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Layout
from jade_mcp.index.ranking import Ranker
from jade_mcp.index.worker import Worker
from jade_mcp.scopes.worktree import Worktree


class Reading:
    """A worktree's engines for search, symbols and imports."""

    def __init__(self, worktree: Worktree) -> None:
        workspace = worktree.workspace
        self.contents = Contents(workspace)
        self.index = Index(
            workspace, self.contents, Worker(worktree.children, str(workspace.root), "jade_mcp.scopes.indexer")
        )
        self.layout = Layout(workspace)
        self.dependencies = DependencySources(workspace, self.layout, worktree.programs)
        self.definitions = Definitions(self.index, self.layout, self.dependencies)
        self.imports = ImportGraph(self.index, self.layout)
        self.ranker = Ranker(self.index)
        self.entry_points = EntryPoints(workspace)

    def close(self) -> None:
        self.index.close()
