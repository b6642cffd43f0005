"""Narrows a project's own test command to a selection.

The command is read only to see that it starts the runner. If it does nothing else, Jade starts the runner itself.
Otherwise the command really runs, with a stand-in in front of each program that matters: see `held_command`.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from jade_mcp.checks.discovery import Survey
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import RouteAnswer, Step, abridged
from jade_mcp.checks.project import CalledScript, Dispatcher, Project, Runner, Script, Selection, Start
from jade_mcp.checks.shell_text import ShellCommand, opening_words, shell_commands
from jade_mcp.errors import Unavailable
from jade_mcp.platform.paths import is_under, joined, relative
from jade_mcp.platform.shell import is_posix_shell

TEACH_IT = "Run scope=all, or set testFile and testName for its area in .jade/project.json."
_NESTING = 6
_AS_SHELL = "--as-shell"
_ALSO_BUILDS = {"build", "install", "package", "verify"}
_RUNS_THE_NEXT_WORD = ("run", "exec", "-m", "--")


class _ShellFiles(Dispatcher):
    """The repository's own shell scripts."""

    starts = r"(?:(?:ba)?sh )?(?:[\w.-]+/[\w./-]+|[\w.-]+\.sh)"

    def scripts(self, start: Start, project: Project, survey: Survey) -> list[CalledScript]:
        text = survey.tree.text(start.folder, start.program[-1])
        is_shell = len(start.program) > 1 or re.match(r"#!.*\b(?:ba)?sh\b", text)
        # Given as text, a script still has its path as $0, but has no source file.
        text = re.sub(r"\$\{BASH_SOURCE(?:\[0\])?\}|\$BASH_SOURCE\b", "${0}", text)
        return [CalledScript(text, start.folder)] if text and is_shell else []

    def command(self, start: Start, scripts: Sequence[CalledScript], shell: Sequence[str]) -> Sequence[str]:
        text = scripts[0].text
        interpreter = start.program[:-1] or text.partition("\n")[0].removeprefix("#!").split()
        return [*interpreter, "-c", text, start.program[-1], *start.arguments]


class _Program(NamedTuple):
    """A program that matters: the runner, one that a narrowed run leaves out, or a dispatcher."""

    role: Literal["runner", "left out"] | Dispatcher
    length: int  # in words


class _Sighting(NamedTuple):
    """A command that the project's command comes down to."""

    role: Literal["runner", "left out", "utility", "passed over", "unknown"]
    start: Start
    plain: bool = False  # whether `start` is all there is to know
    sets_variables: bool = False


@dataclass
class Narrowing:
    """One of the commands through which a full run may reach a selection's tests."""

    _script: Script
    _folder: str
    _selection: Selection
    _runner: Runner
    _survey: Survey
    _environments: Environments

    def steps(self) -> list[Step] | None:
        """None if the command only runs the tests of others. Raises Unavailable if it hides what it runs."""
        if not self._starts:
            roles = {sighting.role for sighting in self._sightings}
            if "unknown" in roles and not self._runs_other_tests():
                cause = f"Jade cannot narrow `{self._script.run}` of {self._script.source}, so no test ran"
                raise Unavailable(f"{cause}: it does not start {self._runner.name} where Jade can see it", TEACH_IT)
            return [] if "passed over" in roles and not self._selection.named else None
        if all(sighting.plain or sighting.role == "left out" for sighting in self._sightings):
            via = self._script.run if any(sighting.sets_variables for sighting in self._sightings) else ""
            return [step for start in self._starts for step in self._runner_steps(start, via)]
        if self._script.obstacle:
            raise Unavailable(self._script.obstacle, "Set testFile and testName for its area in .jade/project.json.")
        if not is_posix_shell():
            cause = f"Jade cannot narrow `{self._script.run}` of {self._script.source} without sh, so no test ran"
            raise Unavailable(cause, "Install Git for Windows, which brings it.", TEACH_IT)
        chosen = [*self._selection.arguments, *self._selection.names]
        shown = abridged(f"{self._script.run} → {self._runner.name}", chosen)
        return [Step((), self._folder, shown, self._script.source, inherited=self._env, route=self)]

    @property
    def runner_starts(self) -> int:
        return len(self._starts)

    def script(self, stand_in: str) -> str:
        return self._marked(self._script.run, stand_in)

    def answer(self, words: Sequence[str], cwd: str, env: Mapping[str, str], stand_in: str) -> RouteAnswer:
        if words[0] == _AS_SHELL:
            has_text = len(words) > 3 and re.fullmatch(r"-\w*c", words[-2])
            return RouteAnswer([*words[1:-1], self._marked(words[-1], stand_in) if has_text else words[-1]])
        program = self._program(words, at_head=True) or _shell_file(words)
        if program is None:
            return RouteAnswer(words)
        folder = joined("", relative(cwd, os.path.realpath(self._survey.tree.root)))
        start = Start(tuple(words[: program.length]), tuple(words[program.length :]), folder, env)
        if isinstance(program.role, Dispatcher):
            scripts = program.role.scripts(start, self._selection.project, self._survey)
            marked = [each._replace(text=self._marked(each.text, stand_in)) for each in scripts]
            if marked == scripts and not any(each.instead for each in scripts):
                return RouteAnswer(words)
            return RouteAnswer(program.role.command(start, marked, [stand_in, _AS_SHELL]))
        if program.role == "runner" and self._serves(start, self._has_own_start):
            return RouteAnswer(steps=self._runner_steps(start, self._script.run))
        return RouteAnswer()

    def _runner_steps(self, start: Start, via: str) -> list[Step]:
        # Where the command starts the runner twice, each start has its own share of the files.
        named = self._selection.named and len(self._starts) == 1
        selection = replace(self._selection, start=start, named=named)
        return [
            replace(step, via=via) for step in runner_steps(self._runner, selection, self._survey, self._environments)
        ]

    @cached_property
    def _env(self) -> Mapping[str, str]:
        return {**self._environments.variables(self._folder), **self._runner.variables()}

    @cached_property
    def _sightings(self) -> list[_Sighting]:
        return list(self._look(CalledScript(self._script.run, self._folder, plain=True), self._env, 0))

    @cached_property
    def _has_own_start(self) -> bool:
        return any(each.role == "runner" and self._serves(each.start, True) for each in self._sightings)

    @cached_property
    def _starts(self) -> list[Start]:
        starts = (each.start for each in self._sightings if each.role == "runner")
        return [start for start in starts if self._serves(start, self._has_own_start)]

    def _runs_other_tests(self) -> bool:
        starts = "|".join(self._other_runners)
        return any(opening_words(starts, [*each.start.program, *each.start.arguments]) for each in self._sightings)

    def _serves(self, start: Start, only_own: bool) -> bool:
        """Whether the runner, started there, runs the tests of the selection's project."""
        project = self._selection.project
        kin = (each for each in self._survey.projects if each.runner and each.runner.suffixes == self._runner.suffixes)
        holding = [each for each in kin if is_under(start.folder, each.folder)]
        if holding and holding[-1].folder == project.folder:
            return True
        return not only_own and is_under(project.folder, start.folder) and (self._runner.nests or not holding)

    def _look(self, script: CalledScript, env: Mapping[str, str], depth: int) -> Iterator[_Sighting]:
        folder, tree = script.folder, self._survey.tree
        for command in shell_commands(script.text):
            at, program = self._find(command)
            words = command.expanded(at, tree.root / folder)
            length = program.length if program else 1
            start = Start(tuple(words[:length]), tuple(words[length:]), folder, {**env, **command.variables})
            plain, sets_variables = script.plain and command.is_plain(at), bool(command.variables)
            if program is None:
                yield _Sighting("utility" if command.is_utility else "unknown", start, words[:1] == ["echo"] and plain)
                if words[:1] == ["cd"] and tree.under(moved := joined(folder, *words[1:2])):
                    folder = moved
            elif not isinstance(program.role, Dispatcher):
                yield _Sighting(program.role, start, plain, sets_variables)
            elif depth < _NESTING and (called := program.role.scripts(start, self._selection.project, self._survey)):
                role: Literal["passed over", "utility"] = "passed over" if called[0].leaves_out else "utility"
                yield _Sighting(role, start, plain and all(each.plain for each in called), sets_variables)
                for each in called:
                    yield from self._look(each, {**start.env, **each.env}, depth + 1)
            else:
                yield _Sighting("unknown", start)

    def _marked(self, text: str, stand_in: str) -> str:
        for command in reversed(list(shell_commands(text))):
            at, program = self._find(command)
            if program:
                text = f"{text[: command.offsets[at]]}{shlex.quote(stand_in)} {text[command.offsets[at] :]}"
        return text

    def _find(self, command: ShellCommand) -> tuple[int, _Program | None]:
        for at in command.program_places():
            at_head = at == command.head or command.words[at - 1] in _RUNS_THE_NEXT_WORD
            if program := self._program(command.words[at:], at_head):
                return at, program
        return command.head, _shell_file(command.words[command.head :])

    def _program(self, words: Sequence[str], at_head: bool) -> _Program | None:
        if length := opening_words(self._runner.starts, words):
            return _Program("runner", length)
        # Another language's build tool may be making what these tests need.
        others = [] if _ALSO_BUILDS & set(words) else self._other_runners
        if length := opening_words("|".join([*others, *(self._checkers if at_head else ())]), words):
            return _Program("left out", length)
        dispatchers = (each for toolchain in self._environments.toolchains for each in toolchain.dispatchers)
        found = (_Program(each, opening_words(each.starts, words)) for each in dispatchers)
        return next((program for program in found if program.length), None)

    @cached_property
    def _other_runners(self) -> list[str]:
        return sorted({each.runner.starts for each in self._survey.projects if each.runner and each.runner.starts})

    @cached_property
    def _checkers(self) -> list[str]:
        needless = self._runner.needless(self._selection, self._survey.tree)
        return list(filter(None, [r"[\w-]*lint", needless, *(each.checkers for each in self._environments.toolchains)]))


def _shell_file(words: Sequence[str]) -> _Program | None:
    length = opening_words(_ShellFiles.starts, words)
    return _Program(_ShellFiles(), length) if length else None


def runner_steps(runner: Runner, selection: Selection, survey: Survey, environments: Environments) -> list[Step]:
    steps = runner.steps(selection, survey.tree, environments)
    return [
        replace(step, source=selection.project.manifest, inherited=selection.start.env, selection=selection)
        for step in steps
    ]


def narrowed_steps(runner: Runner, selection: Selection, survey: Survey, environments: Environments) -> list[Step]:
    """Through the outermost command that reaches the runner; with none, as the runner runs by itself."""
    project = selection.project
    for folder, script in survey.test_commands(project) if runner.starts else ():
        if (steps := Narrowing(script, folder, selection, runner, survey, environments).steps()) is not None:
            return steps
    start = Start(folder=project.folder, env={**environments.variables(project.folder), **runner.variables()})
    return runner_steps(runner, replace(selection, start=start), survey, environments)
