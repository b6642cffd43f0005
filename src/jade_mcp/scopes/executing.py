"""The wiring of running and debugging."""

from jade_mcp.languages.registry import provided
from jade_mcp.runtime.apps import Apps
from jade_mcp.runtime.debugging import Debugging
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.scopes.worktree import Worktree


class Executing:
    """A worktree's engines for apps, probes and the debugging session."""

    def __init__(self, worktree: Worktree) -> None:
        checking, adapters = worktree.checking, {each.name: each for each in provided("debugging", "ADAPTER")}
        environments = checking.environments
        self.launcher = DebugLauncher(adapters, worktree.workspace, environments, checking.selector, checking.planner)
        self.apps = Apps(worktree.commands, self.launcher)
        self.debugging = Debugging(self.launcher)

    @property
    def busy(self) -> bool:
        return self.apps.busy or self.debugging.busy

    def close(self) -> None:
        self.debugging.close()
        self.apps.close()
