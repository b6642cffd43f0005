"""Running a build tool or a compiler to its end, unless the caller leaves."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children


class BuildFailed(JadeError):
    """`detail` holds the compiler's or the build tool's own words."""


@dataclass(frozen=True)
class Shell:
    """Runs build tools with one call's variables, until that call is cancelled."""

    children: Children
    env: Mapping[str, str]
    cancelled: threading.Event

    def run(self, command: Sequence[str | Path], cwd: Path) -> str:
        deadline = Deadline(limits.JOB_SECONDS, self.cancelled)
        done = self.children.run(command, cwd=cwd, env=self.env, timeout=deadline, merged=True)
        output = done.stdout.decode(errors="replace")
        if done.status != 0:
            lines = output.strip().split("\n")
            errors = [line for line in lines if line.startswith("[ERROR] ") and line[8:].strip()]
            ending = "ran out of time" if done.status is None else f"exited with status {done.status}"
            raise BuildFailed(f"{Path(command[0]).name} {ending}", detail="\n".join(errors[:15] or lines[-30:]))
        return output
