"""From a request to the commands that answer it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from jade_mcp.checks.discovery import Choice, Projects, Survey, area_folder
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Asked, Plan, Step, cause_and_step, shell_step
from jade_mcp.checks.narrowing import narrowed_steps
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.declarations import declared_tests
from jade_mcp.checks.roll_call import left_out_note
from jade_mcp.checks.selection import NO_RUNNER, Selector
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.errors import BadArgument, NotFound, Unavailable, did_you_mean, first_few
from jade_mcp.platform.paths import is_under, joined, upwards
from jade_mcp.platform.process import shell_command
from jade_mcp.platform.shell import is_posix_shell, quote, quote_all
from jade_mcp.workspace.commands import COMMANDS_FILE, DeclaredCommands
from jade_mcp.workspace.config import PROJECT_FILE, Area
from jade_mcp.workspace.workspace import Workspace

_TOKEN = re.compile(r"""\{(?:file|name)\}|\\.|['"]|[^{\\'"]+|.""", re.DOTALL)


def uncommitted_paths(workspace: Workspace) -> Collection[str]:
    """What differs from HEAD; without git, what Jade has seen change."""
    return workspace.journal.changed_since(0) if workspace.git.problem else workspace.git.changed_paths()


@dataclass
class Planner:
    """Turns a check, a selection of tests or a declared command into the steps of a job."""

    _workspace: Workspace
    _projects: Projects
    _selector: Selector
    _commands: DeclaredCommands
    _environments: Environments

    def check(self, kind: str, target: str = "") -> Plan:
        survey, folder = self._projects.survey(), self._folder(target)
        if kind in ("lint", "codegen") and (declared := self._declared(kind, folder)):
            return declared
        choices, notes = survey.choices(kind, folder), []
        if not choices and folder and kind == "tests":
            return self.tests(self._selector.by_file_and_name(folder, None))
        for above in upwards(folder) if not choices else ():
            if choices := [choice for choice in survey.choices(kind, above) if choice.project.folder == above]:
                notes.append(f"{folder} has no {kind} command of its own, so that of {above or 'the root'} ran.")
                break
        if not choices:
            return self._declared(kind, folder) or Plan(kind, gaps=(_nothing_found(kind, survey),))
        notes += self._edited_but_left_out(kind, folder, survey)
        steps: list[Step] = []
        gaps = []
        for choice in choices:
            try:
                steps += self._choice_steps(choice, survey)
            except Unavailable as error:
                gaps.append(_gap(choice.project.folder, error))
        return Plan(kind, tuple(steps), tuple(gaps), tuple(notes), runs_every_known_failure=not folder)

    def tests(self, selections: Sequence[Selection]) -> Plan:
        survey = self._projects.survey()
        steps: list[Step] = []
        gaps = []
        for selection in selections:
            try:
                steps += self._selection_steps(selection, survey)
            except Unavailable as error:
                gaps.append(_gap(selection.folder, error))
        # An area's template can be reached through more than one of its projects.
        unique = {(step.folder, *step.argv, *step.env.items(), id(step.route)): step for step in steps}
        notes = {
            "The area's testName has no {file}, so the name was looked for in every file."
            for selection in selections
            for area in map(survey.area_of, selection.files if selection.names else ())
            if area and area.test_name and "{file}" not in area.test_name
        }
        if not steps and not gaps:
            gaps.append(left_out_note(path for each in selections for path in each.files or [each.folder or "."]))
        scope = tuple((selection.files, selection.names, selection.args) for selection in selections)
        asked = tuple(_asked(selection, survey.tree) for selection in selections)
        return Plan("tests", tuple(unique.values()), tuple(dict.fromkeys(gaps)), tuple(notes), asked=asked, scope=scope)

    def command(self, name: str, args: Sequence[str] = ()) -> Plan:
        command = self._commands.get(name)
        runs_tests = command.kind == "tests" or (not command.kind and name in ("test", "tests"))
        script = f"{command.run.rstrip()} {quote_all(args)}" if args else command.run
        return Plan("tests" if runs_tests else "command", (shell_step(script, "", COMMANDS_FILE),), declared=True)

    def _edited_but_left_out(self, kind: str, folder: str, survey: Survey) -> list[str]:
        """Examples are not checked with the whole, which matters to whoever has just edited one."""
        aside = {
            project.folder
            for project in survey.projects
            if is_under(project.folder, folder)
            and not survey.is_main(project, folder)
            and (kind in project.scripts or (kind == "tests" and project.runner))
        }
        if not aside:
            return []
        changed = uncommitted_paths(self._workspace)
        edited = sorted(aside & {above for path in changed for above in upwards(os.path.dirname(path))})
        note = f"changed, but not checked on its own: {first_few(edited, 1)}. Run check with it as target."
        return [note] if edited else []

    def _folder(self, target: str) -> str:
        folder = joined("", self._workspace.resolve(target)) if target else ""
        if not (self._workspace.root / folder).exists():
            folders = {os.path.dirname(path) for path in self._workspace.files.paths()}
            raise NotFound(f"{folder} does not exist{did_you_mean(folder, folders)}")
        if not (self._workspace.root / folder).is_dir():
            raise BadArgument(f"target must be a folder, and {folder} is a file", "Send its folder.")
        return folder

    def _declared(self, kind: str, folder: str) -> Plan | None:
        commands = sorted(self._commands.load().items())
        steps = [
            shell_step(command.run, "", f"{name} in {COMMANDS_FILE}")
            for name, command in commands
            if command.kind == kind
        ]
        notes = ("Declared commands run from the root, whatever the target.",) if folder else ()
        return Plan(kind, tuple(steps), notes=notes, declared=True) if steps else None

    def _choice_steps(self, choice: Choice, survey: Survey) -> list[Step]:
        project, script = choice
        if script is None:
            return self._runner_steps(Selection(project, named=True), survey)
        if script.obstacle:
            raise Unavailable(script.obstacle, "Set a command that ends in .jade/project.json.")
        step = replace(shell_step(script.run, project.folder, script.source), env=script.env)
        if script.program == "make" and script is project.scripts.get("tests"):
            # The target stands for the tests of the projects beside it.
            beside = (each.scripts.get("tests") for each in survey.projects if each.folder == project.folder)
            step = replace(step, env={name: value for each in beside if each for name, value in each.env.items()})
        if script.complete:
            return [script.complete(step, survey.tree, self._environments)]
        if script.program:
            # The program may be one that only Jade's own installation has.
            found = quote(self._environments.program(script.program, project.folder))
            step = replace(step, argv=shell_command(found + script.run.removeprefix(script.program)))
        return [step]

    def _selection_steps(self, selection: Selection, survey: Survey) -> list[Step]:
        home = survey.area_of(selection.folder)
        if home and home.test_file and not (selection.files or (home.test_name if selection.names else home.test)):
            selection = replace(selection, files=tuple(survey.tests.get(selection.project, ())))
        by_area: dict[Area | None, list[str]] = {} if selection.files else {home: []}
        for path in selection.files:
            by_area.setdefault(survey.area_of(path), []).append(path)
        project, is_whole = selection.project, not (selection.files or selection.names or selection.args)
        if is_whole and "tests" in project.covers and not project.plain_tests and not (home and home.test):
            return self._choice_steps(Choice(project, project.scripts["tests"]), survey)
        steps: list[Step] = []
        for_runner: list[str] = []
        for area, files in by_area.items():
            if area and (configured := _area_steps(area, files, selection)):
                steps += configured
            elif files:
                for_runner += files
            else:
                return self._runner_steps(selection, survey)
        return steps + (self._runner_steps(replace(selection, files=tuple(for_runner)), survey) if for_runner else [])

    def _runner_steps(self, selection: Selection, survey: Survey) -> list[Step]:
        project = selection.project
        if project.runner is None:
            raise Unavailable(
                f"no runner is known that selects tests by {'name' if selection.names else 'file'}", NO_RUNNER
            )
        return narrowed_steps(project.runner, selection, survey, self._environments)


def _asked(selection: Selection, tree: Tree) -> Asked:
    runner, names = selection.project.runner, selection.names

    def why(path: str) -> str:
        return runner.why_silent(selection, path, tree) if runner else ""

    files = selection.files
    if runner and not selection.named:
        # Among Jade's own choices are files of helpers, from which nothing is to be expected.
        files = tuple(
            path for path in files if runner.is_test(path, tree) and (why(path) or declared_tests(tree.text(path)))
        )
    return Asked(files, names, selection.named, selection.longer, why)


def _area_steps(area: Area, files: Sequence[str], selection: Selection) -> list[Step]:
    folder = area_folder(area)

    def filled(template: str, file: str = "", name: str = "") -> Step:
        values = {"file": as_argument(file, folder) if file else ".", "name": name} if file or name else {}
        step = template_step(" ".join([template, *map(quote, selection.args)]), values, folder)
        return replace(step, subject=(file, name))

    if not selection.names:
        if not selection.files:
            return [filled(area.test)] if area.test and is_under(folder, selection.folder) else []
        return [filled(area.test_file, file) for file in files if area.test_file]
    files = files if files and "{file}" in area.test_name else [""]
    return [filled(area.test_name, file, name) for file in files for name in selection.names if area.test_name]


def _gap(folder: str, error: Unavailable) -> str:
    return f"{folder}: {cause_and_step(error)}" if folder else cause_and_step(error)


def _nothing_found(kind: str, survey: Survey) -> str:
    found = f"no {'test' if kind == 'tests' else kind} command was found"
    if others := [other for other in ("build", "typecheck", "tests", "lint") if survey.choices(other)]:
        found += f" (there is one for {', '.join(others)})"
    elif aside := [project.folder for project in survey.projects if project.folder and not survey.is_main(project)]:
        found += f" (to check {aside[0]}, send it as target)"
    if kind == "tests":
        return f"{found}. Set test for its area in {PROJECT_FILE}."
    return f"{found}. Add one of kind {kind} to {COMMANDS_FILE}, as declare_command does."


def template_step(template: str, values: Mapping[str, str], folder: str) -> Step:
    """The values reach the shell as variables, so they stay text even where the template puts them in quotes."""
    if not is_posix_shell():
        return _template_for_cmd(template, values, folder)
    script, shown, mark = "", "", ""
    for token in _TOKEN.findall(template):
        if (key := token[1:-1]) in values and token.startswith("{"):
            variable = f"${{JADE_TEST_{key.upper()}}}"
            script += variable if mark == '"' else f'{mark}"{variable}"{mark}'
            shown += values[key] if mark else quote(values[key])
            continue
        if token in ("'", '"') and mark in ("", token):
            mark = "" if mark else token
        script, shown = script + token, shown + token
    env = {f"JADE_TEST_{key.upper()}": value for key, value in values.items()}
    return replace(shell_step(script, folder, PROJECT_FILE), shown=shown, env=env)


def _template_for_cmd(template: str, values: Mapping[str, str], folder: str) -> Step:
    """cmd.exe reads a variable's value as part of the command, so each word that holds a value is quoted whole."""

    def filled(word: re.Match[str]) -> str:
        bare = re.sub("[\"']", "", word[0])
        text = re.sub(r"\{(\w+)\}", lambda key: values.get(key[1], key[0]), bare)
        return word[0] if text == bare else quote(text)

    return shell_step(re.sub(r"""(?:"[^"]*"|'[^']*'|[^\s"'&|<>])+""", filled, template), folder, PROJECT_FILE)
