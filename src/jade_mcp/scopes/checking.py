"""The wiring of builds and tests."""

from jade_mcp.checks.discovery import Projects
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.impact import ImpactFinder
from jade_mcp.checks.launcher import JobLauncher
from jade_mcp.checks.one_off import OneOffCommands
from jade_mcp.checks.overview import CommandOverview
from jade_mcp.checks.planning import Planner
from jade_mcp.checks.project import ProjectFinder
from jade_mcp.checks.scopes import TestScopes
from jade_mcp.checks.selection import Selector
from jade_mcp.checks.splitting import EditSplitter
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.verdicts import Verdicts
from jade_mcp.languages.registry import provided
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.workspace.recording import Recorder


def project_finders() -> list[ProjectFinder]:
    return [find for toolchain in provided("projects", "TOOLCHAIN") for find in toolchain.finders]


class Checking:
    """A worktree's engines for finding commands, choosing tests and running jobs."""

    def __init__(self, worktree: Worktree) -> None:
        workspace, children, reading = worktree.workspace, worktree.children, worktree.reading
        toolchains: list[Toolchain] = provided("projects", "TOOLCHAIN")
        self.environments = Environments(workspace, worktree.programs, children, toolchains)
        self.projects = Projects(workspace, project_finders())
        self.selector = Selector(workspace, self.projects, reading.contents)
        self.planner = Planner(workspace, self.projects, self.selector, worktree.commands, self.environments)
        self.verdicts = Verdicts(workspace)
        rules = [toolchain.impact for toolchain in toolchains if toolchain.impact]
        impact = ImpactFinder(self.projects, reading.index, reading.contents, reading.imports, rules, workspace.unseen)
        self.test_scopes = TestScopes(workspace, self.planner, self.selector, impact, self.verdicts)
        self.overview = CommandOverview(workspace, self.projects, self.planner, worktree.commands, toolchains)
        self.splitter = EditSplitter(self.projects, toolchains)
        self.recorder = Recorder(workspace)
        self.launcher = JobLauncher(workspace, worktree.jobs, self.environments, self.verdicts, self.recorder)
        self.one_off = OneOffCommands(workspace, worktree.jobs, self.environments, self.recorder)

    @property
    def busy(self) -> bool:
        return self.launcher.busy

    def close(self) -> None:
        self.launcher.close()
        self.environments.close()
