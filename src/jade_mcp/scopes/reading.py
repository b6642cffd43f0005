"""The wiring of the index."""

from functools import cached_property
from typing import TYPE_CHECKING

from jade_mcp.index.contents import Contents
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.dependencies import DependencySources, Dependent
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Layout
from jade_mcp.index.worker import Worker
from jade_mcp.languages.registry import provided
from jade_mcp.scopes.worktree import Worktree

if TYPE_CHECKING:
    from jade_mcp.index.ranking import Ranker


class Reading:
    """A worktree's engines for search, symbols and imports."""

    def __init__(self, worktree: Worktree) -> None:
        workspace = worktree.workspace
        self.contents = Contents(workspace)
        self.index = Index(
            workspace, self.contents, Worker(worktree.children, str(workspace.root), "jade_mcp.scopes.indexer")
        )
        self.layout = Layout(workspace)
        project = Dependent(workspace.root, self.layout.manifests, worktree.programs, workspace.protection)
        self.dependencies = DependencySources(project, lambda: provided("dependencies", "ECOSYSTEM"))
        resolvers = provided("imports", "RESOLVER")
        self.definitions = Definitions(self.index, self.layout, self.dependencies, resolvers)
        self.imports = ImportGraph(self.index, self.layout, resolvers)

    @cached_property
    def ranker(self) -> "Ranker":
        from jade_mcp.index.ranking import Ranker

        return Ranker(self.index)

    def close(self) -> None:
        self.index.close()
