"""What the checks need to know of a language. Each folder's `projects` part gives one `TOOLCHAIN`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.impact import ImpactRule
from jade_mcp.checks.model import Failure, Plan, Results, Run, Step
from jade_mcp.checks.places import Locator
from jade_mcp.checks.project import Dispatcher, ProjectFinder
from jade_mcp.checks.tree import Tree
from jade_mcp.syntax.model import Declaration


@dataclass(frozen=True)
class Toolchain:
    """How a language's projects are found, what their jobs run with, and how its programs' output is read."""

    finders: Sequence[ProjectFinder]
    impact: ImpactRule | None = None
    # The commands that the root's manifest declares.
    commands: Callable[[Tree], Iterable[str]] = lambda tree: ()
    dispatchers: Sequence[Dispatcher] = ()
    # A pattern for the words that start a linter or another kind of test, which a narrowed run leaves out.
    checkers: str = ""
    # A pattern for the name of the program that runs its scripts, and the debugger that can follow that program.
    interpreter: str = ""
    debugger: str = ""

    # Given a path and its text, the declarations that are tests, where a language keeps those beside the code.
    inline_tests: Callable[[str, str], Sequence[Declaration]] = lambda path, text: ()

    # A pattern for source files. Those for which its first group is the same are all compiled to run a test among them.
    compiled_together: str = ""
    # A pattern for what, in a file's path or text, may keep it out of that build.
    conditional_file: str = ""
    # Whether that build has all of a file, where a part of it or another file can say otherwise.
    is_wholly_built: Callable[[str, Tree], bool] = lambda path, tree: True

    # Variables that turn off prompts and buffering.
    unattended: Mapping[str, str] = field(default_factory=dict)
    # Given a job's variables and folder, those that keep caches out of the repository.
    cache_variables: Callable[[Mapping[str, str], str, Environments], Mapping[str, str]] = lambda *_: {}
    # Given those of a job that runs tests, the variables that keep one bad test from hiding the others.
    test_variables: Callable[[Mapping[str, str]], Mapping[str, str]] = lambda variables: {}
    drop_stale_caches: Callable[[Environments], None] = lambda environments: None
    # Programs that come with a project's dependencies.
    project_programs: Sequence[str] = ()

    # Each finds one runner's summary in a plain log, or gives None.
    log_readers: Sequence[Callable[[str, Locator], Results | None]] = ()
    # Problems on one line, with the groups `path`, `line`, `message` and perhaps `warning`; then longer ones.
    problem_lines: Sequence[re.Pattern[str]] = ()
    problem_finders: Sequence[Callable[[str, Locator], Iterable[Failure]]] = ()
    # Each captures the name of something that is not installed.
    missing: Sequence[str] = ()
    why_nothing_ran: Callable[[Plan, Step, Run], str] = lambda *_: ""
    no_tests_status: int | None = None
