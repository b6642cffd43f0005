"""A project, its test runner, and a choice among its tests."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.index.roles import Role, role_of

if TYPE_CHECKING:
    from jade_mcp.checks.discovery import Survey

_INCIDENTAL = re.compile(
    r"(?:^|/)(?:[._][^/]+|tests?|testdata|specs?|fixtures?|examples?|samples?|demos?|docs?|templates?|benchmarks?"
    r"|benches|fuzz|template-[^/]+|[^/]*\{\{[^/]*)/"
)


def is_incidental(folder: str) -> bool:
    """Whether a project here is a fixture, an example or another's code, which checking the whole leaves out."""
    return bool(_INCIDENTAL.search(folder + "/")) or role_of(folder + "/") == Role.VENDORED


class Runner(ABC):
    """A project's test runner: it knows a test file, builds a run with the reader of its results, and a launch."""

    name: ClassVar[str]
    suffixes: tuple[str, ...]
    starts = ""  # a pattern for the words that start it in a project's command
    nests: ClassVar[bool] = True  # whether a run in one project also takes the tests of those below it
    config_stems: ClassVar[tuple[str, ...]] = ()  # how the names of its configuration files begin

    @abstractmethod
    def is_test(self, path: str, tree: Tree) -> bool:
        """Whether a run of the whole suite takes tests from this file."""

    @abstractmethod
    def steps(self, selection: "Selection", tree: Tree, environments: Environments) -> list[Step]:
        """Raises Unavailable for a scope that it cannot honour."""

    def launch(self, selection: "Selection", step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        """The selection's only step, as one process that a debugger can follow."""
        raise Unavailable(f"Jade cannot debug {self.name} tests", f"Send what `{step.shown}` runs as program.")

    def could_be_test(self, path: str, tree: Tree) -> bool:
        """Whether to run this file when it is asked for by name."""
        return self.is_test(path, tree)

    def why_silent(self, selection: "Selection", path: str, tree: Tree) -> str:
        """Why a file that was to run may have given no test, and the next step."""
        return ""

    def variables(self) -> Mapping[str, str]:
        """What its jobs start with, in place of the usual values. The project's command may still change them."""
        return {}

    def needless(self, selection: "Selection", tree: Tree) -> str:
        """A pattern for the words that start a program which these tests can do without."""
        return ""

    def settings(self, folder: str, tree: Tree) -> str:
        """The runner's configuration, as text: a file that it names is loaded for every test."""
        return ""

    def built_code(self, folder: str, tree: Tree) -> str:
        """A pattern for code that uses what the project builds before its tests. Empty if it builds nothing."""
        return ""


class Script(NamedTuple):
    """A shell command, and where it came from."""

    run: str
    source: str
    program: str = ""  # checked for before it runs
    obstacle: str = ""  # why it must not be run
    env: Mapping[str, str] = {}
    # Completes the step, where `run` is only its outline.
    complete: Callable[[Step, Tree, Environments], Step] | None = None


def build_scripts(manifest: str, program: str, build: str, typecheck: str) -> dict[str, Script]:
    """For a build tool that does both. One that is given by its path is not looked for."""
    needs = "" if "/" in program else program
    arguments = {"build": build, "typecheck": typecheck}
    return {kind: Script(f"{program} {words}", manifest, needs) for kind, words in arguments.items()}


@dataclass(frozen=True, eq=False)
class Project:
    """What one manifest describes. A folder can hold several, of different languages."""

    folder: str
    language: str
    manifest: str
    scripts: Mapping[str, Script] = field(default_factory=dict)
    runner: Runner | None = None
    # Kinds of command that, run here, also cover the projects of this language below.
    covers: frozenset[str] = frozenset()
    # The test script only starts the runner, so Jade may start it itself and ask for a report.
    plain_tests: bool = True
    family: str = ""  # where several languages are built as one


ProjectFinder = Callable[[Tree], Iterable[Project]]


@dataclass(frozen=True)
class Start:
    """How a project's own command starts a program. `program` is empty where the project has no such command."""

    program: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)  # all of it


class CalledScript(NamedTuple):
    """Shell text that a dispatcher runs."""

    text: str
    folder: str
    env: Mapping[str, str] = {}
    plain: bool = False  # the dispatcher adds nothing but `env`
    instead: bool = False  # the dispatcher must not run as it was called, whatever the text holds
    leaves_out: bool = False  # the call passes over the project
    shell: str = ""  # what runs the text, if not the usual shell


class Dispatcher(ABC):
    """A program that runs a project's named commands, such as its build targets or its package's scripts."""

    starts: ClassVar[str]  # a pattern for the words that start it

    @abstractmethod
    def scripts(self, start: Start, project: Project, survey: "Survey") -> list[CalledScript]:
        """What the call runs, as far as it concerns the tests of `project`. Empty if that is not known."""

    @abstractmethod
    def command(self, start: Start, scripts: Sequence[CalledScript], shell: Sequence[str]) -> Sequence[str]:
        """Makes the call with these texts in place of its own, or with `shell` in front of the shell that it uses."""


@dataclass(frozen=True)
class Selection:
    """No files means all of the project's, and no names every test in them."""

    project: Project
    files: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    # Also the examples in the files' comments. They take a process of their own, which a debugger cannot follow.
    doc_tests: bool = False
    # The caller named the files, so they run even if the project's command leaves them out.
    named: bool = False
    args: tuple[str, ...] = ()  # the caller's further options for the runner
    longer: tuple[str, ...] = ()  # the tests whose names only hold one of `names`
    start: Start = Start()  # filled in before a runner sees the selection

    @property
    def folder(self) -> str:
        return self.start.folder if self.start.env else self.project.folder

    @property
    def arguments(self) -> list[str]:
        return [as_argument(path, self.folder) for path in self.files]
