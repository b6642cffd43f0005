"""What Python's test runners share: how a project starts them, and how Jade's reporters are asked and read."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step
from jade_mcp.checks.project import Runner, Selection, Start
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.shell_text import opening_words
from jade_mcp.checks.tree import Tree
from jade_mcp.errors import Unavailable
from jade_mcp.languages.python.environment import interpreter
from jade_mcp.languages.python.reports import tidy_message
from jade_mcp.languages.python.tox import tox_section
from jade_mcp.platform.paths import joined, relative

REPORTERS = Path(__file__).with_name("reporters")
NO_TESTS_STATUS = 5
_INTERPRETER = r"\S*(?:python|pypy)[\d.]*"
PYTHON = rf"(?:{_INTERPRETER}|\"?\$\S+)(?: -[WX] \S+| -[WX]\S+| -[bBdEIOsuv]+)*"
_COVERAGE = r"coverage3? run(?: --?(?!m )[\w-]+(?:=\S+| (?!-|\S+\.py)\S+)?)*"
# The words before a script, or before `-m` and a module.
LAUNCHER = rf"(?:{PYTHON} -m {_COVERAGE}|{PYTHON}|\S*{_COVERAGE})"
TOX = rf"(?:{PYTHON} -m |\S*/)?tox"


class PythonRunner(Runner):
    """Starts as the project's command does, or else as tox would, or else in the usual way."""

    suffixes: tuple[str, ...] = (".py",)
    own_words = ""  # a pattern for the words that start the runner itself

    def __init__(self) -> None:
        self.starts = f"{self.own_words}|{TOX}"

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch, start = environments.new_scratch(), selection.start
        if start.program and not opening_words(TOX, start.program):
            return [self.step(selection, tree, environments, scratch)]
        folder = start.folder if start.program else selection.project.folder
        chosen = re.search(r"(?:^| )-e ?([\w.-]+)", " ".join(start.arguments))
        tox = tox_section(folder, tree, chosen[1] if chosen else "", start.env, str(scratch))
        there = joined("", relative(os.path.join(tree.root, folder, tox.folder), str(tree.root)))
        # Jade keeps bytecode out of the repository by other means, and needs no data on coverage.
        variables = {name: value for name, value in tox.variables.items() if not _is_needless(name)}
        starts = [
            Start(tuple(words[:length]), _needed_arguments(words[length:]), there if tree.under(there) else folder)
            for words in tox.commands
            if (length := opening_words(self.own_words, words))
        ]
        if start.program and not starts:
            raise Unavailable(f"tox does not start {self.name} where Jade can see it", "Run scope=all.")
        named = selection.named and len(starts) < 2
        steps = []
        for each in starts or self.usual_starts(selection, tree):
            # The packages that tox would install are looked for in the project's own environment.
            program = ("python", *_module_or_script(each.program))
            narrowed = replace(
                selection, start=replace(each, program=program, env={**start.env, **variables}), named=named
            )
            step = self.step(narrowed, tree, environments, scratch, interpreter(each.folder, environments, start.env))
            steps.append(replace(step, env={**variables, **step.env}, via="tox's variables" if variables else ""))
        return steps

    @abstractmethod
    def usual_starts(self, selection: Selection, tree: Tree) -> list[Start]:
        """For a project with no command of its own."""

    @abstractmethod
    def step(
        self, selection: Selection, tree: Tree, environments: Environments, scratch: Path, python: str = ""
    ) -> Step:
        """`python` takes the place of the start's own interpreter."""


def _is_needless(variable: str) -> bool:
    return variable == "PYTHONDONTWRITEBYTECODE" or variable.startswith("COVERAGE_")


def _needed_arguments(arguments: Sequence[str]) -> tuple[str, ...]:
    """Less coverage, whose plugin may be only in tox's own environments, and a folder that pytest would empty."""
    takes_value = re.compile(r"--cov(?:-report|-config|-fail-under|-context)?|--basetemp")
    return tuple(
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not (
            word.startswith(("--cov", "--no-cov", "--basetemp")) or (takes_value.fullmatch(before) and word[0] != "-")
        )
    )


def _module_or_script(program: Sequence[str]) -> list[str]:
    return [*interpreter_options(program), *what_python_runs(program)]


def what_python_runs(program: Sequence[str]) -> list[str]:
    """The module or the script of a start, without the interpreter and without coverage."""
    first, *rest = program[opening_words(LAUNCHER, program) :]
    module = {"pytest": "pytest", "py.test": "pytest", "django-admin": "django"}.get(os.path.basename(first))
    return ["-m", module, *rest] if module else [first, *rest]


def interpreter_options(program: Sequence[str]) -> list[str]:
    """Less those that would keep Jade's reporters from being found."""
    return [word for word in program[1 : opening_words(PYTHON, program)] if word not in ("-I", "-E")]


def interpreter_of(start: Start, environments: Environments) -> str:
    """The one that the start names, or the one beside the program that it names."""
    first = start.program[0]
    if first.endswith(".py"):
        return interpreter(start.folder, environments, start.env)
    program = Path(environments.program(first, start.folder, start.env))
    if opening_words(PYTHON, [first]):
        return str(program)
    beside = (python for name in ("python3", "python") if (python := program.resolve().with_name(name)).exists())
    return str(next(beside, None) or interpreter(start.folder, environments, start.env))


def request(selection: Selection, tree: Tree, scratch: Path, **more: object) -> bytes:
    """What a reporter reads from `input` in the scratch folder."""
    files = [str(tree.root / path) for path in selection.files]
    asked = {"report": str(scratch / "report"), "files": files, "names": selection.names, "named": selection.named}
    return json.dumps({**asked, **more}).encode()


def reader(selection: Selection, scratch: Path, shown: Callable[[Selection], str]) -> Callable[[Run], Results | None]:
    def read(run: Run) -> Results | None:
        results = read_recorded(scratch / "report", run, tidy_message)
        if results and selection.files:
            results.excused = run.status == NO_TESTS_STATUS
            # Pasted into a shell, a command that named a file which the project leaves out would run it.
            failed = (failure.test_file for failure in results.failures)
            heard = {*failed, *(file for file, _ in results.passed_tests + results.skipped_tests)}
            if not selection.named and (ran := tuple(path for path in selection.files if path in heard)):
                results.command = shown(replace(selection, files=ran))
        return results

    return read
