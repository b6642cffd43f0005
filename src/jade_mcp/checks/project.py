"""A project, its test runner, and a choice among its tests."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.index.roles import Role, role_of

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
    suffixes: ClassVar[tuple[str, ...]]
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
    body: str = ""  # the commands that `run` comes down to, one a line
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
class Selection:
    """No files means all of the project's, and no names every test in them."""

    project: Project
    files: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    # Also the examples in the files' comments. They take a process of their own, which a debugger cannot follow.
    doc_tests: bool = False

    @property
    def folder(self) -> str:
        return self.project.folder

    @property
    def arguments(self) -> list[str]:
        return [as_argument(path, self.folder) for path in self.files]
