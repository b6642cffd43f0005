"""The wiring of running and debugging."""

from jade_mcp.languages.registry import provided
from jade_mcp.runtime.apps import Apps
from jade_mcp.runtime.debugging import Debugging
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.runtime.outcomes import Outcomes
from jade_mcp.runtime.probing import Prober, Targets
from jade_mcp.runtime.test_runs import TestTargets
from jade_mcp.scopes.worktree import Worktree


class Executing:
    """A worktree's engines for apps, probes and the debugging session."""

    def __init__(self, worktree: Worktree) -> None:
        workspace, checking = worktree.workspace, worktree.checking
        environments, outcomes = checking.environments, Outcomes(checking.environments)
        self.launcher = DebugLauncher(provided("debugging", "ADAPTER"), environments)
        self.targets = Targets(self.launcher, TestTargets(checking.selector, checking.planner, environments))
        self.prober = Prober(workspace, self.launcher, outcomes)
        self.apps = Apps(worktree.commands, environments, self.launcher)
        self.debugging = Debugging(workspace, self.launcher, outcomes)

    @property
    def busy(self) -> bool:
        return self.apps.busy or self.debugging.busy

    def close(self) -> None:
        self.debugging.close()
        self.apps.close()
