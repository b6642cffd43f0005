"""Runs a project's own command with a stand-in at its runner, and holds it there while Jade runs the chosen tests."""

import contextlib
import json
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Route, Step
from jade_mcp.errors import JadeError
from jade_mcp.platform import stand_in
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import shell_command
from jade_mcp.workspace.state import make_private

_POLL_SECONDS = 0.004
_GRACE = 1  # seconds


class HeldCommand:
    """One run of a route. `status` is the command's own, once it has ended in time."""

    def __init__(
        self, step: Step, route: Route, environments: Environments, on_output: Callable[[bytes], None]
    ) -> None:
        self.status: int | None = None
        self.reached_runner = 0  # times
        self._route = route
        self._folder = make_private(environments.new_scratch())
        self._stand_in = self._folder / "stand-in"
        self._held: Path | None = None
        self._closing = threading.Event()
        program = [sys.executable, "-I", "-S", stand_in.__file__, str(self._folder)]
        self._stand_in.write_text(f'#!/bin/sh\nexec {shlex.join(program)} "$@"\n', "utf-8", "surrogateescape", "\n")
        self._stand_in.chmod(0o700)
        command = shell_command(route.script(self._stand_in.as_posix()))
        cwd, env = environments.workspace.root / step.folder, environments.of_step(step)

        def run() -> None:
            unlimited = Deadline(float("inf"), self._closing)
            with contextlib.suppress(JadeError):
                self.status = environments.children.run(
                    command, cwd=cwd, env=env, timeout=unlimited, merged=True, on_output=on_output, grace=_GRACE
                ).status

        self._thread = threading.Thread(target=run, name="held command", daemon=True)
        self._thread.start()

    def next_steps(self, deadline: Deadline) -> list[Step] | None:
        """What to run now that the command has come to the runner. None once it has ended, or time is up."""
        while self._thread.is_alive() and deadline.slice():
            for path in sorted(self._folder.glob("*.call")):
                call, self._held = json.loads(path.read_bytes()), path
                path.unlink()
                # A variable that leads back here would hold up a test that starts the same build tool.
                env = {name: value for name, value in call["env"].items() if self._folder.name not in value}
                answer = self._route.answer(call["words"], call["cwd"], env, self._stand_in.as_posix())
                self.reached_runner += answer.steps is not None
                if answer.steps:
                    return list(answer.steps)
                self.release(list(answer.command) or 0)
            self._thread.join(_POLL_SECONDS)
        return None

    def release(self, answer: int | list[str]) -> None:
        """Has the waiting stand-in exit with a status, or turn into a command."""
        if held := self._held:
            held.with_suffix(".reply").write_text(json.dumps(answer))
            os.rename(held.with_suffix(".reply"), held.with_suffix(".answer"))
            self._held = None

    def finish(self, seconds: float) -> None:
        """Lets the command clean up after its tests, without running any more of them."""
        deadline = Deadline(seconds)
        with contextlib.suppress(JadeError):
            self.release(0)
            while self.next_steps(deadline):
                self.release(0)
        self._closing.set()
        self._thread.join()
        shutil.rmtree(self._folder, ignore_errors=True)
