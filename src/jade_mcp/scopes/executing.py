"""The wiring of running and debugging."""

from jade_mcp.languages.java.programs import JavaPrograms
from jade_mcp.runtime.apps import Apps
from jade_mcp.runtime.availability import InstalledDebuggers
from jade_mcp.runtime.debugging import Debugging
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.runtime.native import NativeBuilds
from jade_mcp.runtime.outcomes import Outcomes
from jade_mcp.runtime.probing import Prober, Targets
from jade_mcp.runtime.programs import ProgramTargets
from jade_mcp.runtime.test_runs import TestTargets
from jade_mcp.scopes.worktree import Worktree


class Executing:
    """A worktree's engines for apps, probes and the debugging session."""

    def __init__(self, worktree: Worktree) -> None:
        workspace, programs, children = worktree.workspace, worktree.programs, worktree.children
        checking = worktree.checking
        environments = checking.environments
        native = NativeBuilds(workspace, children, programs)
        java = JavaPrograms(workspace, checking.java)
        program_targets = ProgramTargets(workspace, children, programs, environments, native, java)
        test_targets = TestTargets(
            workspace, children, checking.selector, checking.planner, environments, native, program_targets
        )
        self.targets = Targets(program_targets, test_targets)
        self.debuggers = InstalledDebuggers(workspace, children, programs)
        self.launcher = DebugLauncher(workspace, children, programs, self.debuggers)
        self.outcomes = Outcomes(workspace)
        self.prober = Prober(workspace, self.launcher, self.outcomes)
        self.apps = Apps(workspace, children, worktree.commands, environments, program_targets, self.launcher)
        self.debugging = Debugging(workspace)

    @property
    def busy(self) -> bool:
        return self.apps.busy or self.debugging.busy

    def close(self) -> None:
        self.debugging.close()
        self.apps.close()
