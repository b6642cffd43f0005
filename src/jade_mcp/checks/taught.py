"""Lets a debugger follow an area's `testFile` or `testName`, whatever runner that starts."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.discovery import Survey
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.narrowing import Narrowing
from jade_mcp.checks.project import Project, Runner, Script, Selection
from jade_mcp.checks.shell_text import opening_words, shell_commands
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import Unavailable

_OTHERWISE = "Send the runner's own file as program, with args."


class TaughtRunner(Runner):
    """The interpreter that a template starts, or else the last program in it, which may be a script for one."""

    name = "the template's runner"
    suffixes = ()

    def __init__(self, template: Step, environments: Environments) -> None:
        self._template = template
        self._debuggers = {each.interpreter: each.debugger for each in environments.toolchains if each.interpreter}
        commands = [command for command in shell_commands(template.argv[-1]) if not command.is_utility][-1:]
        words = [command.words[at:] for command in commands for at in command.program_places()]
        self.starts = "|".join(rf"(?:\S*/)?(?:{interpreter})" for interpreter in self._debuggers)
        if words and not any(opening_words(self.starts, each) for each in words):
            after_run = [each[1:] for each in words if each[0] in ("run", "exec", "--") and each[1:]]
            self.starts = re.escape((after_run or words)[0][0])

    def routed(self, survey: Survey, environments: Environments) -> Step:
        """The template, with a stand-in at that program."""
        template = self._template
        selection = Selection(Project(template.folder, "", template.source))
        script = Script(template.argv[-1], template.source)
        if not (steps := Narrowing(script, template.folder, selection, self, survey, environments).steps()):
            raise Unavailable(f"a debugger cannot follow `{template.shown}`", _OTHERWISE)
        return steps[0]

    def variables(self) -> Mapping[str, str]:
        return self._template.env

    def is_test(self, path: str, tree: Tree) -> bool:
        return False

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        start = selection.start
        argv = [environments.program(start.program[0], start.folder, start.env), *start.arguments]
        return [replace(self._template, argv=argv, folder=start.folder, env={})]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        with Path(step.argv[0]).open("rb") as program:
            opening = program.readline(500).decode(errors="replace")
        argv = list(step.argv)
        if opening.startswith("#!") and not self._debugger_of(argv[0]):
            interpreter, *options = re.sub(r"#! *(?:\S*/env +(?:-S +)?)?", "", opening).split()
            argv = [bench.environments.program(interpreter, step.folder, bench.env), *options, *argv]
        if debugger := self._debugger_of(argv[0]):
            return DebugLaunch(debugger, argv)
        raise Unavailable(f"a debugger cannot follow `{step.shown}`", _OTHERWISE)

    def _debugger_of(self, program: str) -> str:
        return next(
            (name for pattern, name in self._debuggers.items() if re.fullmatch(pattern, Path(program).name)), ""
        )
