"""Hands each program to the adapter of its language."""

import posixpath
import shutil
from collections.abc import Sequence

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.workbench import open_workbench
from jade_mcp.errors import BadArgument, BadConfig, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.adapter import DebugAdapter, Statements
from jade_mcp.runtime.running import Log
from jade_mcp.runtime.target import Debuggee, Program, Target
from jade_mcp.runtime.test_runs import TestTargets
from jade_mcp.syntax.language import language_of
from jade_mcp.workspace.source import Source


class DebugLauncher:
    """Makes a program ready to start, starts it under its debugger, or connects to one that has a debug port."""

    def __init__(self, adapters: Sequence[DebugAdapter], environments: Environments, tests: TestTargets) -> None:
        self.adapters = {adapter.name: adapter for adapter in adapters}
        self.workspace = environments.workspace
        self.environments = environments
        self._tests = tests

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
        return self._tests.target(file or None, test or None, deadline)

    def program_target(self, written: str, args: Sequence[str], deadline: Deadline) -> Target:
        """`written` is a file, a package's folder, or a name that one of the adapters knows."""
        path, adapters = self._located(written, deadline)
        file = self.workspace.root / path
        program = Program(written, args, path, file, path if file.is_dir() else posixpath.dirname(path))
        bench = open_workbench(self.environments, deadline, self.environments.variables(program.folder))
        self.environments.drop_stale_caches()
        try:
            for adapter in adapters:
                if target := adapter.target(bench, program):
                    return target
        except BaseException:
            shutil.rmtree(bench.scratch, ignore_errors=True)
            raise
        kinds = ", ".join(adapter.file_kinds for adapter in adapters)
        raise BadArgument(
            f"{path or '.'} is not a program that Jade can start", f"Send an executable, or one of these: {kinds}."
        )

    def launch(self, target: Target, deadline: Deadline) -> Debuggee:
        try:
            bench = open_workbench(self.environments, deadline, target.invocation.env)
            return self.adapters[target.adapter].launch(bench, target)
        except BaseException:
            target.discard()
            raise

    def attach(self, name: str, port: int, deadline: Deadline, target: Target | None = None) -> Debuggee:
        adapter = self.adapters[name]
        bench = open_workbench(self.environments, deadline, target.invocation.env if target else None)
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
