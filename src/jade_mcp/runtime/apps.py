"""Long-running programs, by name."""

import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from jade_mcp.checks.environment import Environments
from jade_mcp.errors import Ambiguous, BadArgument, JadeError, NotFound, Unavailable, did_you_mean
from jade_mcp.languages.java import hot_swap
from jade_mcp.languages.java.fastpath.tool import Shell
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.runtime import loopback
from jade_mcp.runtime.debuggers.dap import DapDebugger
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.runtime.programs import ProgramTargets
from jade_mcp.runtime.running import Invocation, Running
from jade_mcp.runtime.target import Target
from jade_mcp.workspace.commands import DeclaredCommands
from jade_mcp.workspace.workspace import Workspace

_GRACE_SECONDS = 3
# With no port to wait for, this is long enough to see most crashes at start-up.
_SETTLE_SECONDS = 1


@dataclass(frozen=True)
class Recipe:
    """With no `program`, `name` is a declared command."""

    name: str
    program: str = ""
    args: Sequence[str] = ()
    ready_port: int | None = None
    debug: bool = False


@dataclass
class App:
    recipe: Recipe
    target: Target
    running: Running
    debug_port: int | None = None
    loaded: hot_swap.Contents = field(default_factory=dict)
    debugger: Debugger | None = None
    started: float = field(default_factory=time.monotonic)
    was_ready: bool = False

    def state(self) -> str:
        """`starting`, `ready`, `unverified`, `failed`, or `exited` for a clean end."""
        port, status = self.recipe.ready_port, self.running.status()
        if status is not None:
            return "failed" if status or (port and not self.was_ready) else "exited"
        if not port:
            return "unverified"
        listening = loopback.is_listening(port)
        self.was_ready |= listening
        return "ready" if listening else "starting"

    def settle(self, deadline: Deadline) -> None:
        while (state := self.state()) == "starting" or (
            state == "unverified" and time.monotonic() < self.started + _SETTLE_SECONDS
        ):
            if not deadline.nap():
                return
        if self.running.status() is not None:
            self.running.wait(deadline)

    def end(self) -> None:
        if self.debugger:
            self.debugger.close()
            self.debugger = None
        self.running.end(_GRACE_SECONDS)
        self.target.discard()


class Apps:
    def __init__(
        self,
        workspace: Workspace,
        children: Children,
        commands: DeclaredCommands,
        environments: Environments,
        programs: ProgramTargets,
        launcher: DebugLauncher,
    ) -> None:
        self._workspace = workspace
        self._children = children
        self._commands = commands
        self._environments = environments
        self._programs = programs
        self._launcher = launcher
        self._apps: dict[str, App] = {}
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return any(app.running.status() is None for app in self.all())

    def all(self) -> list[App]:
        return list(self._apps.values())

    def get(self, name: str) -> App:
        apps = dict(self._apps)
        if named := apps.get(name) or next((app for app in apps.values() if name == app.recipe.program != ""), None):
            return named
        if not apps:
            raise NotFound("no app has been started", "Use app start first.")
        if name:
            raise NotFound(f"no app {name}{did_you_mean(name, apps)}", f"Started: {', '.join(apps)}.")
        if len(apps) > 1:
            raise Ambiguous("several apps have been started", f"Send name: {', '.join(apps)}.")
        return next(iter(apps.values()))

    def start(self, recipe: Recipe, deadline: Deadline) -> App:
        with self._lock:
            if old := self._apps.get(recipe.name):
                if old.running.status() is None:
                    raise BadArgument(f"{recipe.name} is already running", "Use restart or stop.")
                old.end()
            self.require_free(recipe.ready_port)
            app = self._run(recipe, self._target(recipe, deadline), deadline)
        app.settle(deadline)
        return app

    def restart(self, name: str, full: bool, deadline: Deadline) -> tuple[App, str]:
        """The app, and what was done. It is built first, so a compile error leaves the old process running."""
        with self._lock:
            app = self.get(name)
            try:
                target = self._target(app.recipe, deadline)
            except JadeError as error:
                kept = f"; pid {app.running.pid} still runs the old code" if app.running.status() is None else ""
                raise type(error)(f"not restarted: {error.cause}{kept}", *error.steps, detail=error.detail) from None
            done = "restarted"
            if app.target.class_folders and app.running.status() is None and not full:
                swapped, reason = self._swap(app, target, deadline)
                if swapped:
                    return app, f"hot-swapped {', '.join(swapped)}"
                done = f"restarted ({reason})"
            app.end()
            try:
                app = self._run(app.recipe, target, deadline)
            except JadeError as error:
                cause = f"the old process was stopped, and the new one did not start: {error.cause}"
                raise type(error)(cause, *error.steps, detail=error.detail) from None
        app.settle(deadline)
        return app, done

    def stop(self, name: str) -> App:
        app = self.get(name)
        self._apps.pop(app.recipe.name, None)
        app.end()
        return app

    def close(self) -> None:
        for app in self.all():
            app.running.end()
            app.end()

    def require_free(self, port: int | None) -> None:
        # On BSD a trial bind succeeds beside a listener on all addresses, so a connection is tried too.
        if port and (loopback.is_bound(port) or loopback.is_listening(port)):
            owner = next(
                (
                    app.recipe.name
                    for app in self.all()
                    if app.recipe.ready_port == port and app.running.status() is None
                ),
                "",
            )
            raise Unavailable(
                f"port {port} is already taken" + f" by {owner}" * bool(owner), "Free it, or use another."
            )

    def _target(self, recipe: Recipe, deadline: Deadline) -> Target:
        if recipe.program:
            return self._programs.target(recipe.program, recipe.args, deadline)
        if recipe.debug or recipe.args:
            raise BadArgument("args and debug go with program, not with a declared command")
        script = self._commands.get(recipe.name).run
        self._environments.drop_doubtful_bytecode()
        env = self._environments.variables("")
        return Target("native", Invocation(["sh", "-c", script], self._workspace.root, env), script)

    def _run(self, recipe: Recipe, target: Target, deadline: Deadline) -> App:
        try:
            self.require_free(recipe.ready_port)
            loaded = hot_swap.contents(target.class_folders)
            if recipe.debug or target.class_folders:
                running, port = self._launcher.listening(target, deadline, held=False)
                app = App(recipe, target, running, port, loaded)
            else:
                app = App(recipe, target, Running(self._children, target.invocation))
        except BaseException:
            target.discard()
            raise
        self._apps[recipe.name] = app
        self._workspace.journal.log("app", f"started {recipe.name}")
        return app

    def _swap(self, app: App, target: Target, deadline: Deadline) -> tuple[list[str], str]:
        """The classes that were swapped, or why none was."""
        if target.invocation != app.target.invocation:
            return [], "its classpath or environment changed"
        now, env = hot_swap.contents(target.class_folders), target.invocation.env
        changed = hot_swap.changed_classes(app.loaded, now)
        shell = Shell(self._children, env, deadline.cancelled)
        if reason := hot_swap.obstacle(app.loaded, now, target.invocation.command[0], shell):
            return [], reason
        if not changed:
            return [], "no running class changed"
        assert app.debug_port
        try:
            # A JVM takes one debugger at a time.
            debugger = app.debugger or self._launcher.jdi(app.debug_port, env, deadline)
            assert isinstance(debugger, DapDebugger)
            try:
                files = {name: os.path.join(*key) for name, key in changed.items()}
                stale = debugger.ask("redefineClasses", {"classes": files})["stillRunning"]
            finally:
                if debugger is not app.debugger:
                    debugger.close()
        except JadeError as refusal:
            return [], f"the JVM refused a hot swap: {refusal.cause}"
        if stale:
            return [], f"a changed method of {stale[0]} was running"
        app.loaded = now
        return list(changed), ""
