"""Long-running programs, by name."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jade_mcp.checks.workbench import open_workbench
from jade_mcp.errors import Ambiguous, BadArgument, JadeError, NotFound, Unavailable, did_you_mean
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import shell_command
from jade_mcp.runtime import loopback
from jade_mcp.runtime.adapter import LoadedCode, SwapRefused
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.launching import DebugLauncher
from jade_mcp.runtime.running import Invocation, Running, on_failure
from jade_mcp.runtime.target import Target
from jade_mcp.workspace.commands import DeclaredCommands

_GRACE_SECONDS = 3
# With no port to wait for, this is long enough to see most crashes at start-up.
_START_UP_SECONDS = 1


@dataclass(frozen=True)
class Recipe:
    """How to start an app. With no `program`, `name` is a declared command."""

    name: str
    program: str = ""
    args: Sequence[str] = ()
    ready_port: int | None = None
    debug: bool = False


@dataclass
class App:
    """A program that was started to run on between calls."""

    recipe: Recipe
    target: Target
    running: Running
    debug_port: int | None = None
    loaded: LoadedCode | None = None
    debugger: Debugger | None = None
    start_up: Deadline = field(default_factory=lambda: Deadline(_START_UP_SECONDS))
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

    def wait_until_up(self, deadline: Deadline) -> None:
        while (state := self.state()) == "starting" or (state == "unverified" and self.start_up.remaining):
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
    """Starts, restarts and stops a worktree's apps."""

    def __init__(self, commands: DeclaredCommands, launcher: DebugLauncher) -> None:
        self._commands, self._launcher = commands, launcher
        self._workspace, self._environments = launcher.workspace, launcher.environments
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
        app.wait_until_up(deadline)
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
            if app.loaded and app.running.status() is None and not full:
                bench = open_workbench(self._environments, deadline, target.invocation.env)
                try:
                    swapped = app.loaded.swap(bench, target, lambda: self._debugger_of(app, deadline))
                    return app, f"hot-swapped {', '.join(swapped)}"
                except SwapRefused as refusal:
                    done = f"restarted ({refusal.cause})"
            app.end()
            try:
                app = self._run(app.recipe, target, deadline)
            except JadeError as error:
                cause = f"the old process was stopped, and the new one did not start: {error.cause}"
                raise type(error)(cause, *error.steps, detail=error.detail) from None
        app.wait_until_up(deadline)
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
            live = [app.recipe for app in self.all() if app.running.status() is None]
            by = next((f" by {recipe.name}" for recipe in live if recipe.ready_port == port), "")
            raise Unavailable(f"port {port} is already taken{by}", "Free it, or use another.")

    def _target(self, recipe: Recipe, deadline: Deadline) -> Target:
        if recipe.program:
            return self._launcher.program_target(recipe.program, recipe.args, deadline)
        if recipe.debug or recipe.args:
            raise BadArgument("args and debug go with program, not with a declared command")
        script = self._commands.get(recipe.name).run
        self._environments.drop_stale_caches()
        env = self._environments.variables("")
        return Target("", Invocation(shell_command(script), self._workspace.root, env), script)

    def _run(self, recipe: Recipe, target: Target, deadline: Deadline) -> App:
        with on_failure(target.discard):
            self.require_free(recipe.ready_port)
            adapter = self._launcher.adapters.get(target.adapter)
            loaded = adapter.loaded_code(target) if adapter else None
            if adapter and (recipe.debug or loaded):
                bench = open_workbench(self._environments, deadline, target.invocation.env)
                running, port = adapter.listening(bench, target, held=False)
                app = App(recipe, target, running, port, loaded)
            else:
                app = App(recipe, target, Running(self._environments.children, target.invocation))
        self._apps[recipe.name] = app
        self._workspace.journal.log("app", f"started {recipe.name}")
        return app

    @contextlib.contextmanager
    def _debugger_of(self, app: App, deadline: Deadline) -> Iterator[Debugger]:
        """A program takes one debugger at a time, so that of a debugging session is borrowed."""
        if app.debugger:
            yield app.debugger
            return
        assert app.debug_port
        debuggee = self._launcher.attach(app.target.adapter, app.debug_port, deadline, app.target.invocation.env)
        with contextlib.closing(debuggee.debugger) as debugger:
            yield debugger
