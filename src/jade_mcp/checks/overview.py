"""The commands that this workspace has, in a few lines."""

from collections.abc import Sequence
from dataclasses import dataclass

from jade_mcp.checks.discovery import Projects, read_tree
from jade_mcp.checks.planning import Planner
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.errors import BadConfig
from jade_mcp.workspace.commands import DeclaredCommands
from jade_mcp.workspace.workspace import Workspace

_SHOWN_STEPS = 6
_SHOWN_CHARACTERS = 120


@dataclass
class CommandOverview:
    """Lists a workspace's commands. A broken config file is a line here, never an error."""

    _workspace: Workspace
    _projects: Projects
    _planner: Planner
    _commands: DeclaredCommands
    _toolchains: Sequence[Toolchain]

    def discovered(self) -> list[str]:
        lines = []
        try:
            for kind in ("build", "typecheck", "tests", "lint"):
                if self._projects.survey().choices(kind) and not (plan := self._planner.check(kind)).declared:
                    entries = [step.label for step in plan.steps] + [f"unavailable: {gap}" for gap in plan.gaps]
                    more = f" and {len(entries) - _SHOWN_STEPS} more" if len(entries) > _SHOWN_STEPS else ""
                    lines.append(f"{kind}: {'; '.join(entries[:_SHOWN_STEPS])}{more}")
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
        """The commands in the root's manifests that are not declared yet."""
        tree = read_tree(self._workspace)
        found = [run for toolchain in self._toolchains for run in toolchain.commands(tree)]
        declared = {command.run for command in self._commands.load().values()}
        return [run for run in found if run not in declared]
