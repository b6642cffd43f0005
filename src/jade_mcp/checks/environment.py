"""The variables and programs that jobs run with."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from jade_mcp.checks.model import Step
from jade_mcp.errors import Unavailable
from jade_mcp.platform.process import Children
from jade_mcp.platform.programs import program_at, which
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from jade_mcp.checks.toolchain import Toolchain

# No prompt, pager or watch mode. TERM and NO_COLOR stay as they are, since tests of terminal output behave by them.
_UNATTENDED = {
    "CI": "true",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
}
Service = TypeVar("Service")


@dataclass
class Environments:
    """What a worktree's jobs run with: variables, programs, a cache, and the languages' warm services."""

    workspace: Workspace
    programs: Programs
    children: Children
    toolchains: Sequence["Toolchain"]
    _kept: dict[object, Any] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def kept(self, kind: Callable[[Workspace, Children], Service]) -> Service:
        """The worktree's one such service, such as a warm compiler. It is closed with the worktree."""
        with self._lock:
            if kind not in self._kept:
                self._kept[kind] = kind(self.workspace, self.children)
            return cast(Service, self._kept[kind])

    def close(self) -> None:
        for service in list(self._kept.values()):
            service.close()

    @property
    def cache(self) -> Path:
        return self.workspace.cache

    def new_scratch(self) -> Path:
        return self.cache / "jobs" / os.urandom(8).hex()

    def variables(self, folder: str = "") -> dict[str, str]:
        """Raises BadConfig."""
        configured = {name: value for name, value in self.workspace.project().env.vars.items() if name != "PATH"}
        variables = self.programs.environment(folder) | _UNATTENDED
        # It was meant for the host's own terminal.
        variables.pop("FORCE_COLOR", None)
        for toolchain in self.toolchains:
            variables |= toolchain.unattended
        variables |= configured
        for toolchain in self.toolchains:
            variables |= toolchain.cache_variables(variables, folder, self)
        return variables

    def of_step(self, step: Step) -> dict[str, str]:
        return {**(step.inherited or self.variables(step.folder)), **step.env}

    def variable(self, name: str) -> str:
        return self.variables().get(name, "")

    def program(self, name: str, folder: str, env: Mapping[str, str] | None = None) -> str:
        if "/" in name and (self.workspace.root / folder / name).exists():
            return str(program_at(file := self.workspace.root / folder / name) or file)
        found = which(name, (env or self.variables(folder)).get("PATH")) or self.programs.find(name, folder)
        if found is None:
            is_dependency = any(os.path.basename(name) in toolchain.project_programs for toolchain in self.toolchains)
            step = "Install the project's dependencies." if is_dependency else "Install it, or put it on PATH."
            raise Unavailable(f"{name} is not installed", step)
        return str(found)

    def drop_stale_caches(self) -> None:
        for toolchain in self.toolchains:
            toolchain.drop_stale_caches(self)
