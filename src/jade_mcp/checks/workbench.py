"""What a language needs to build a program and start it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run
from jade_mcp.errors import JadeError, OverLimit, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.process import Children
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

_COMPLAINTS_SHOWN = 30
# Where a command takes the debugger's options, if not straight after its first word.
DEBUG_OPTIONS = "{debug options}"


@dataclass(frozen=True)
class DebugLaunch:
    """A test run as one process. What it leaves unset is as in the step that it stands for."""

    debugger: str
    command: Sequence[str]
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    read: Callable[[Run], Results | None] | None = None
    preload: tuple[str, ...] = ()  # modules to import before tracing begins


@dataclass(frozen=True)
class Workbench:
    """The tools, the environment and the time that one call has for getting a program ready."""

    workspace: Workspace
    children: Children
    programs: Programs
    environments: Environments
    env: Mapping[str, str] = field(repr=False)
    scratch: Path  # outside the repository; removed when the program ends
    deadline: Deadline

    def binary(self) -> str:
        """Where a compiler is to put the program."""
        return str(make_private(self.scratch) / "program")

    def tool(self, name: str, folder: str = "") -> str:
        if found := self.programs.find(name, folder):
            return str(found)
        raise Unavailable(f"{name} is not installed")

    def folders_above(self, path: Path) -> list[Path]:
        """`path` and its parents, as far as the root."""
        return [folder for folder in (path, *path.parents) if is_under(folder, self.workspace.root)]

    def nearest(self, manifest: str, path: Path) -> Path | None:
        return next((folder for folder in self.folders_above(path) if (folder / manifest).is_file()), None)

    def build(self, command: Sequence[str], cwd: Path, name: str = "") -> str:
        """Run a compiler and return its output, or refuse with its complaints."""
        done = self.children.run(command, cwd=cwd, env=self.env, timeout=self.deadline, merged=True)
        name = name or Path(command[0]).name
        if done.status is None:
            raise OverLimit(f"{name} was still building after {self.deadline.seconds:g} s", "Raise timeoutSeconds.")
        output = done.stdout.decode(errors="replace")
        if done.status:
            complaints = [line for line in output.splitlines() if not line.startswith('{"')][-_COMPLAINTS_SHOWN:]
            raise JadeError(f"the build failed: {name} exited with status {done.status}", detail="\n".join(complaints))
        return output


def open_workbench(environments: Environments, deadline: Deadline, env: Mapping[str, str] | None = None) -> Workbench:
    workspace, children, programs = environments.workspace, environments.children, environments.programs
    env = env or programs.environment()
    return Workbench(workspace, children, programs, environments, env, environments.new_scratch(), deadline)
