"""Hands each program or test run to the adapter of its language."""

import posixpath
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from jade_mcp.checks.discovery import read_tree
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.planning import Planner
from jade_mcp.checks.selection import Selector
from jade_mcp.checks.workbench import open_workbench
from jade_mcp.errors import BadArgument, BadConfig, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import shell_command
from jade_mcp.runtime.adapter import DebugAdapter, Debuggee, Statements
from jade_mcp.runtime.running import Invocation, Log, on_failure
from jade_mcp.runtime.target import Program, Target
from jade_mcp.syntax.language import language_of
from jade_mcp.workspace.config import PROJECT_FILE
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace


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
        runner, step = selections[0].project.runner, plan.steps[0]
        if len(plan.steps) > 1:
            raise BadArgument("these tests need several runs, and a debugger follows one", "Send one file.")
        if not runner or step.source == PROJECT_FILE:
            raise Unavailable(f"a debugger cannot follow `{step.shown}`", "Send the test's runner as program.")
        if step.prepare:
            step = step.prepare(step, deadline.cancelled)
        self.environments.drop_stale_caches()
        bench = open_workbench(self.environments, deadline, {**self.environments.variables(step.folder), **step.env})
        bench = replace(bench, scratch=make_private(step.scratch or bench.scratch))
        (bench.scratch / "input").write_bytes(step.feed)
        cwd, notes = bench.workspace.root / step.folder, (step.note,) if step.note else ()
        target = Target("", Invocation(step.argv, cwd, bench.env), step.label, step, bench.scratch, notes)
        with on_failure(target.discard):
            if step.before:
                bench.build(shell_command(step.before), cwd, step.before)
            launch = runner.launch(selections[0], replace(step, before=""), read_tree(bench.workspace), bench)
        invocation = Invocation(launch.command, launch.cwd or cwd, {**bench.env, **launch.env})
        tests = replace(step, read=launch.read or step.read)
        return replace(target, adapter=launch.debugger, invocation=invocation, tests=tests, preload=launch.preload)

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
