"""The commands that this workspace has, in a few lines."""

from jade_mcp.checks.discovery.projects import Projects, read_tree
from jade_mcp.checks.planning import Planner
from jade_mcp.errors import BadConfig
from jade_mcp.languages.make.projects import make_targets
from jade_mcp.languages.node.projects import package_manager, package_scripts
from jade_mcp.workspace.commands import DeclaredCommands
from jade_mcp.workspace.workspace import Workspace

_SHOWN_STEPS = 6
_SHOWN_CHARACTERS = 120


class CommandOverview:
    """A broken config file is a line here, never an error."""

    def __init__(self, workspace: Workspace, projects: Projects, planner: Planner, commands: DeclaredCommands) -> None:
        self._workspace = workspace
        self._projects = projects
        self._planner = planner
        self._commands = commands

    def discovered(self) -> list[str]:
        lines = []
        try:
            for kind in ("build", "typecheck", "tests", "lint"):
                if self._projects.survey().choices(kind) and not (plan := self._planner.check(kind)).declared:
                    entries = [step.label for step in plan.steps] + [f"unavailable: {gap}" for gap in plan.gaps]
                    more = len(entries) - _SHOWN_STEPS
                    lines.append(f"{kind}: {'; '.join(entries[:_SHOWN_STEPS])}{f' and {more} more' * (more > 0)}")
        except BadConfig as error:
            lines.append(error.cause)
        return lines

    def declared(self) -> list[str]:
        try:
            commands = self._commands.load()
        except BadConfig as error:
            return [error.cause]
        lines = []
        for name, command in sorted(commands.items()):
            run = " ".join(command.run.split())
            run = run if len(run) <= _SHOWN_CHARACTERS else run[:_SHOWN_CHARACTERS] + "…"
            kind = f" ({command.kind})" if command.kind else ""
            lines.append(" · ".join(filter(None, [f"{name}{kind}: {run}", command.description])))
        return lines

    def suggestions(self) -> list[str]:
        """The root's make targets and package scripts that are not declared yet."""
        tree = read_tree(self._workspace)
        found = [f"make {target}" for target in make_targets("", tree)]
        found += [f"{package_manager('', tree)} run {name}" for name in package_scripts("", tree)]
        declared = {command.run for command in self._commands.load().values()}
        return [run for run in found if run not in declared]
