"""A project, its test runner, and a choice among its tests."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

from jade_mcp.checks.model import Step
from jade_mcp.checks.tree import Tree, as_argument

_INCIDENTAL = re.compile(
    r"(?:^|/)(?:[._][^/]+|tests?|testdata|specs?|fixtures?|examples?|samples?|demos?|docs?|templates?|benchmarks?"
    r"|benches|fuzz|vendor|third[_-]?party|node_modules|site-packages|template-[^/]+|[^/]*\{\{[^/]*)/"
)


def is_incidental(folder: str) -> bool:
    """Whether a project here is a fixture, an example or another's code, which checking the whole leaves out."""
    return bool(_INCIDENTAL.search(folder + "/"))


class Toolbox(Protocol):
    """What a runner may ask of the machine."""

    @property
    def cache(self) -> Path: ...

    def program(self, name: str, folder: str) -> str:
        """Raises Unavailable."""

    def python(self, folder: str) -> str: ...

    def variable(self, name: str) -> str: ...


def new_scratch(toolbox: Toolbox) -> Path:
    return toolbox.cache / "jobs" / os.urandom(8).hex()


class Runner(ABC):
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def is_test(self, path: str, tree: Tree) -> bool:
        """Whether a run of the whole suite takes tests from this file."""

    @abstractmethod
    def steps(self, selection: "Selection", tree: Tree, toolbox: Toolbox) -> list[Step]:
        """Raises Unavailable for a scope that it cannot honour."""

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
