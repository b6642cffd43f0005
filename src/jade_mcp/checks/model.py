"""What is run, and what a run found."""

import shlex
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from jade_mcp.checks.places import Locator, Place
from jade_mcp.errors import JadeError
from jade_mcp.platform.process import shell_command

if TYPE_CHECKING:
    from jade_mcp.checks.project import Selection

Status = Literal["pass", "FAIL", "unavailable", "running", "timed out"]

# A test's file and name, spelt as in a `Failure`. The file is empty where the runner does not tell.
TestIdentity = tuple[str, str]

_SHOWN_ARGUMENTS_CHARACTERS = 90
_LABEL_CHARACTERS = 160


@dataclass(frozen=True)
class Failure:
    """A failed test, or a problem that belongs to no test (then `test` is empty)."""

    message: str
    places: tuple[Place, ...] = ()  # the user's own frames, innermost first
    test: str = ""  # as its runner selects it
    test_file: str = ""
    warning: bool = False
    case: str = ""  # the values of a subtest that its runner cannot select


@dataclass
class Results:
    """The counts and failures of a test run."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failures: list[Failure] = field(default_factory=list)
    # Some logs show that tests passed without saying how many.
    uncounted: bool = False
    # A test process died, taking with it the tests that it had not come to.
    crashed: bool = False
    # The runner exited with an error only because some of what it was given holds nothing to run.
    excused: bool = False
    # Fewer than the counts, where a log does not name them.
    passed_tests: list[TestIdentity] = field(default_factory=list)
    skipped_tests: list[TestIdentity] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    command: str = ""  # to show in place of the step's, where only the run could tell what it takes

    def add(self, other: "Results") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped
        self.failures += other.failures
        self.uncounted |= other.uncounted
        self.crashed |= other.crashed
        self.passed_tests += other.passed_tests
        self.skipped_tests += other.skipped_tests
        self.notes += other.notes

    @classmethod
    def total(cls, parts: Iterable["Results | None"]) -> "Results":
        total = cls()
        for part in filter(None, parts):
            total.add(part)
        return total

    def passes(self, file: str, name: str) -> None:
        self.passed += 1
        self.passed_tests += [(file, name)] if name else []

    def skips(self, file: str, name: str) -> None:
        self.skipped += 1
        self.skipped_tests += [(file, name)] if name else []

    def fail(self, failure: Failure) -> None:
        self.failed += 1
        self.failures.append(failure)


@dataclass(frozen=True)
class Run:
    """A step that has ended."""

    status: int
    output: str
    started: float  # since the epoch, to tell this run's report files from older ones
    locator: Locator


class Decoder(Protocol):
    """Turns a machine-readable stream into the log that a person would have seen."""

    def feed(self, data: bytes) -> bytes:
        """Empty `data` ends the stream."""


class RouteAnswer(NamedTuple):
    """What a stand-in turns into, or the steps that run while it waits. With neither, it just succeeds."""

    command: Sequence[str] = ()
    steps: Sequence["Step"] | None = None  # empty if the runner has no share of the selection


class Route(Protocol):
    """A project's own command, which is to run with a stand-in in front of some of its programs."""

    @property
    def runner_starts(self) -> int:
        """How often its text starts the runner."""

    def script(self, stand_in: str) -> str: ...

    def answer(self, words: Sequence[str], cwd: str, env: Mapping[str, str], stand_in: str) -> RouteAnswer: ...


Preparation = Callable[["Step", threading.Event], "Step"]


@dataclass(frozen=True)
class Step:
    """One process. `read` gives None where there is no report, and then the log is read instead."""

    argv: Sequence[str]
    folder: str
    shown: str
    source: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    read: Callable[[Run], Results | None] = lambda run: None
    scratch: Path | None = None  # made before the step and removed after it
    feed: bytes = b""  # written to `input` in the scratch folder
    decoder: Decoder | None = None
    # Slow work, done inside the job. Given the step and the job's stop signal, it returns what to run instead.
    prepare: Preparation | None = None
    note: str = ""
    inherited: Mapping[str, str] | None = field(default=None, repr=False)  # in place of the job's variables
    route: Route | None = None  # runs in place of `argv`
    via: str = ""  # the project's command, where it set something up for this step
    # Asked once the step has been read, for what runs the tests that a crash kept from running.
    then: Callable[[], Sequence["Step"]] = tuple
    selection: "Selection | None" = field(default=None, repr=False)  # as its runner saw it
    subject: TestIdentity = ("", "")  # what an area's template was filled in with

    @property
    def label(self) -> str:
        shown = f"{self.via} → {self.shown}" if self.via else self.shown
        return f"{shown} (in {self.folder})" if self.folder else shown


@dataclass(frozen=True)
class Asked:
    """The files and names that one runner was to run."""

    files: tuple[str, ...]
    names: tuple[str, ...]
    named: bool  # the caller named the files
    longer: tuple[str, ...]  # other tests whose names hold one of the names
    why_silent: Callable[[str], str]


@dataclass(frozen=True)
class Plan:
    """The steps of one job. `gaps` says what was asked for and cannot be run; a plan with gaps never passes."""

    kind: str  # build, typecheck, tests, lint, codegen, or command
    steps: tuple[Step, ...] = ()
    gaps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    reasons: tuple[tuple[str, str], ...] = ()  # why each test was chosen
    declared: bool = False  # the user's own commands, which may have side effects
    runs_every_known_failure: bool = False
    asked: tuple[Asked, ...] = ()
    # Tells apart plans whose steps are shown alike because their lists are abridged.
    scope: tuple[object, ...] = ()

    @property
    def label(self) -> str:
        return label_of(self.steps)

    @property
    def key(self) -> tuple[object, ...]:
        return (self.kind, self.scope, *(step.label for step in self.steps))


def label_of(steps: Iterable[Step]) -> str:
    labels = [" ".join(step.label.split("\n")) for step in steps]
    shown = [label if len(label) <= _LABEL_CHARACTERS else label[:_LABEL_CHARACTERS] + "…" for label in labels[:3]]
    return "; ".join(shown) + (f" and {len(labels) - 3} more" if len(labels) > 3 else "")


def cause_and_step(error: JadeError) -> str:
    """The cause and the first next step, as one line."""
    steps = [step if isinstance(step, str) else step.text for step in error.steps[:1]]
    return ". ".join([error.cause, *steps])


def shell_step(script: str, folder: str, source: str) -> Step:
    return Step(shell_command(script), folder, script, source)


def abridged(program: str, arguments: Iterable[str]) -> str:
    """A command line for a reply, where a long list of files would only be noise."""
    words, length = [shlex.quote(argument) for argument in arguments], 0
    for count, word in enumerate(words):
        length += len(word) + 1
        if length > _SHOWN_ARGUMENTS_CHARACTERS and 0 < count < len(words) - 1:
            return " ".join([program, *words[:count], f"(+{len(words) - count} more)"])
    return " ".join([program, *(word if len(word) < 100 else word[:80] + "…" for word in words)])
