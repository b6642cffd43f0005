"""Hands each program or test run to the adapter of its language."""

import contextlib
import posixpath
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.held_command import HeldCommand
from jade_mcp.checks.jobs import Output
from jade_mcp.checks.model import Route, Step
from jade_mcp.checks.planning import Planner
from jade_mcp.checks.selection import Selector
from jade_mcp.checks.taught import TaughtRunner
from jade_mcp.checks.verdict import tail_of
from jade_mcp.checks.workbench import open_workbench
from jade_mcp.errors import BadArgument, BadConfig, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.adapter import DebugAdapter, Debuggee, Statements
from jade_mcp.runtime.running import Invocation, Log, on_failure
from jade_mcp.runtime.target import Program, Target
from jade_mcp.syntax.language import language_of
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

_SEVERAL_RUNS = "these tests need several runs, and a debugger follows one"
_CLEAN_UP_SECONDS = 10


@dataclass
class DebugLauncher:
    """Makes a program ready to start, starts it under its debugger, or connects to one that has a debug port."""

    adapters: Mapping[str, DebugAdapter]  # by name
    workspace: Workspace
    environments: Environments
    _selector: Selector
    _planner: Planner

    def _adapter_for(self, language_name: str) -> DebugAdapter | None:
        return next((each for each in self.adapters.values() if language_name.lower() in each.languages), None)

    def statements_of(self, source: Source) -> Statements:
        language = language_of(source.path)
        adapter = self._adapter_for(language.name) if language else None
        return adapter.statements if adapter else Statements()

    def describe(self, language_name: str) -> str:
        """A few words for `capabilities`; empty for a language that has no debugger."""
        adapter = self._adapter_for(language_name)
        bench = open_workbench(self.environments, Deadline(0), self.environments.programs.tool_environment())
        try:
            return adapter.debugger_name(bench) if adapter else ""
        except BadConfig:
            return "unknown"
        except Unavailable as missing:
            return f"none ({str(missing.steps[0]).removeprefix('Run ').rstrip('.')})"

    def target(self, file: str, test: str, program: str, args: Sequence[str], deadline: Deadline) -> Target:
        if bool(program) == bool(file or test):
            raise BadArgument("say what to run: file or test for tests, or else program")
        if program:
            return self.program_target(program, args, deadline)
        if args:
            raise BadArgument("args goes with program, not with tests")
        return self._test_target(file or None, test or None, deadline)

    def _test_target(self, file: str | None, test: str | None, deadline: Deadline) -> Target:
        """Plans the tests as `run_tests` would, and has their runner describe them as one process."""
        selections = self._selector.by_file_and_name(file, test)
        plan = self._planner.tests(selections)
        if plan.gaps or not plan.steps:
            raise Unavailable("; ".join(plan.gaps) or "no test was found")
        runner, step, survey = selections[0].project.runner, plan.steps[0], self._selector.survey()
        if len(plan.steps) > 1:
            raise BadArgument(_SEVERAL_RUNS, "Send one file.")
        if not runner or any(step.subject):
            runner = TaughtRunner(step, self.environments)
            step = runner.routed(survey, self.environments)
        with contextlib.ExitStack() as cleanup:
            if step.route:
                step = self._reach_runner(step, step.route, deadline, cleanup)
            selection = step.selection or selections[0]
            if step.prepare:
                step = replace(step.prepare(step, deadline.cancelled), inherited=step.inherited, via=step.via)
            self.environments.drop_stale_caches()
            bench = open_workbench(self.environments, deadline, self.environments.of_step(step))
            bench = replace(bench, scratch=make_private(step.scratch or bench.scratch))
            cleanup.callback(shutil.rmtree, bench.scratch, ignore_errors=True)
            (bench.scratch / "input").write_bytes(step.feed)
            launch = runner.launch(selection, step, survey.tree, bench)
            invocation = Invocation(
                launch.command, launch.cwd or survey.tree.root / step.folder, {**bench.env, **launch.env}
            )
            tests, notes = replace(step, read=launch.read or step.read), (step.note,) if step.note else ()
            shown = replace(step, via="").label if any(step.subject) else step.label
            target = Target(launch.debugger, invocation, shown, tests, bench.scratch, notes, launch.preload)
            return replace(target, release=cleanup.pop_all().close)

    def _reach_runner(self, step: Step, route: Route, deadline: Deadline, cleanup: contextlib.ExitStack) -> Step:
        """Runs the project's own command as far as its runner, where it waits until the debugger is done."""
        output = Output()
        held = HeldCommand(step, route, self.environments, output.write)
        cleanup.callback(held.finish, _CLEAN_UP_SECONDS)
        if not (steps := held.next_steps(deadline)):
            raise Unavailable(
                f"`{step.label}` did not come to the tests", "Try run_tests.", detail=tail_of(output.text())
            )
        if len(steps) > 1:
            raise BadArgument(_SEVERAL_RUNS, "Send one file.")
        return steps[0]

    def program_target(self, written: str, args: Sequence[str], deadline: Deadline) -> Target:
        """`written` is a file, a package's folder, or a name that one of the adapters knows."""
        path, adapters = self._located(written, deadline)
        file = self.workspace.root / path
        program = Program(written, args, path, file, path if file.is_dir() else posixpath.dirname(path))
        bench = open_workbench(self.environments, deadline, self.environments.variables(program.folder))
        self.environments.drop_stale_caches()
        with on_failure(lambda: shutil.rmtree(bench.scratch, ignore_errors=True)):
            for adapter in adapters:
                if target := adapter.target(bench, program):
                    return target
        kinds = ", ".join(adapter.file_kinds for adapter in adapters)
        raise BadArgument(
            f"{path or '.'} is not a program that Jade can start", f"Send an executable, or one of these: {kinds}."
        )

    def launch(self, target: Target, deadline: Deadline) -> Debuggee:
        with on_failure(target.discard):
            bench = open_workbench(self.environments, deadline, target.invocation.env)
            return self.adapters[target.adapter].launch(bench, target)

    def attach(self, name: str, port: int, deadline: Deadline, env: Mapping[str, str] | None = None) -> Debuggee:
        adapter, bench = self.adapters[name], open_workbench(self.environments, deadline, env)
        return Debuggee(adapter, adapter.attach(bench, port, Log(), in_tests=False))

    def _located(self, written: str, deadline: Deadline) -> tuple[str, list[DebugAdapter]]:
        """The program's path, and the adapters that may know what to do with it."""
        path = self.workspace.resolve(written)
        if (self.workspace.root / path).exists():
            return path, list(self.adapters.values())
        for adapter in self.adapters.values():
            if (found := adapter.locate(open_workbench(self.environments, deadline), written)) is not None:
                return found, [adapter]
        if " " in written:
            raise BadArgument(f"no file {written!r}", "Send the file as program, and its arguments as args.")
        raise self.workspace.missing(path)
