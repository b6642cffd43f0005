"""Running a build tool or a compiler to its end, unless the caller leaves."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import Cancelled, JadeError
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
        end = time.monotonic() + limits.JOB_SECONDS
        with tempfile.TemporaryFile() as log:
            child = self.children.start(command, cwd=cwd, env=self.env, stdout=log, stderr=subprocess.STDOUT)
            try:
                while child.poll() is None and time.monotonic() < end:
                    if self.cancelled.wait(0.02):
                        raise Cancelled("the build was cancelled")
            finally:
                self.children.end(child)
            log.seek(0)
            output = log.read().decode("utf-8", "replace")
        if child.returncode:
            lines = output.strip().split("\n")
            errors = [line for line in lines if line.startswith("[ERROR] ") and line[8:].strip()]
            cause = f"{Path(command[0]).name} exited with status {child.returncode}"
            raise BuildFailed(cause, detail="\n".join(errors[:15] or lines[-30:]))
        return output
