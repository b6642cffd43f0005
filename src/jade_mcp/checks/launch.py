"""How a runner describes a test run to a debugger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jade_mcp.checks.model import Results, Run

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
