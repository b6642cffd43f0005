"""The tests that a change can affect. Where it cannot be sure, it includes."""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jade_mcp.checks.discovery import Projects, Survey
from jade_mcp.checks.project import Project, Selection
from jade_mcp.checks.tree import stem
from jade_mcp.index.contents import Contents
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.roles import Role, is_code, role_of
from jade_mcp.platform.paths import is_under

_INDEX_WAIT_SECONDS = 20
# Each file reached by name costs a search; past this many, the whole suite is hardly larger.
_MOST_REACHED_BY_NAME = 400
_NEVER_TESTED = re.compile(
    r"(?:^|/)\.(?:jade|github|gitlab|vscode|idea|ci|circleci)/|(?:^|/)\.(?:git\w+|editorconfig)$"
)
# Files that depend on another, each with the words that say how.
Dependents = Iterable[tuple[str, str]]


@dataclass
class Impact:
    """The tests that a change can affect, and why."""

    selections: list[Selection] = field(default_factory=list)
    # Why each test file was chosen, nearest first; a folder stands for its whole suite.
    reasons: dict[str, str] = field(default_factory=dict)
    # Changed code on which no other file was found to depend.
    unreached: list[str] = field(default_factory=list)


class ImpactRule:
    """What makes one file of a language depend on another. As it stands, the rule follows imports."""

    suffixes: tuple[str, ...] = ()
    folder_stems: tuple[str, ...] = ()  # files that go by their folder's name
    # Patterns for code that depends on other code without importing it.
    starts_programs = ""
    loads_by_name = ""

    def owner(self, path: str, survey: Survey) -> Project | None:
        return survey.owner(path)

    def is_selected(self, path: str, survey: Survey) -> bool:
        """Whether this file, once reached, is handed to the runner."""
        return survey.is_test(path)

    def in_settings(self, word: str) -> str:
        """A pattern for how a runner's configuration names a module."""
        return rf"(?<![\w-]){word}"

    def dependents(self, path: str, owner: Project, walk: "ImpactWalk") -> Dependents:
        return walk.with_indirect_users(path, owner, list(self.users(path, owner, walk)))

    def users(self, path: str, owner: Project, walk: "ImpactWalk") -> Dependents:
        """The files whose code refers to this one."""
        if not walk.indexed:
            walk.whole.setdefault(owner, "the import graph was not ready")
            return
        yield from ((other, "imports") for other in walk.imports.dependents(path))
        # A deleted file has no edges left, and a module named in a string never had one.
        module = posixpath.basename(posixpath.dirname(path)) if stem(path) in self.folder_stems else stem(path)
        if path in walk.changed and module and not walk.is_only_a_test(path):
            word = re.sub(r"[^\w]", ".", module)
            regex = rf"['\"]([\w@.~/-]*[./])?{word}([.:][\w.]+)?['\"]" if path in walk.tree else rf"\b{word}\b"
            yield from ((other, "names") for other in walk.matching(regex, owner))


class ByName(ImpactRule):
    """For a language in which a class is in reach without any import."""

    nested_classes = False  # whether those are in reach too

    def dependents(self, path: str, owner: Project, walk: "ImpactWalk") -> Dependents:
        return () if owner in walk.whole else super().dependents(path, owner, walk)

    def users(self, path: str, owner: Project, walk: "ImpactWalk") -> Dependents:
        if len(walk.came_from) > _MOST_REACHED_BY_NAME:
            walk.whole.setdefault(owner, f"over {_MOST_REACHED_BY_NAME} files depend on the change")
            return
        names = {stem(path)} if path in walk.tree else {stem(path), stem(path).title().replace("_", "")}
        for found in walk.index.indexed(path).declarations if path in walk.tree else ():
            if not found.depth or (self.nested_classes and found.kind == "class"):
                names.add(found.name)
        for name in sorted(names - walk.expanded):
            walk.expanded.add(name)
            for other in walk.index.files_with(name):
                if owner.runner is None or other.endswith(owner.runner.suffixes):
                    yield other, "names"


@dataclass
class ImpactFinder:
    """Finds the tests that a change can affect, by the languages' rules."""

    projects: Projects
    index: Index
    contents: Contents
    imports: ImportGraph
    rules: Sequence[ImpactRule]
    unseen: Callable[[], Mapping[str, str]]

    def of(self, changed: Mapping[str, Sequence[str]], direct_only: bool = False) -> Impact:
        """`changed` gives each file with the names of the symbols that changed in it, where they are known."""
        return ImpactWalk(self, changed, direct_only).impact()


class ImpactWalk:
    """Breadth first from the changed files, along whatever can make one file depend on another."""

    def __init__(self, finder: ImpactFinder, changed: Mapping[str, Sequence[str]], direct_only: bool) -> None:
        self.survey = finder.projects.survey()
        self.tree = self.survey.tree
        self.index, self.contents, self.imports = finder.index, finder.contents, finder.imports
        self.changed = {path: symbols for path, symbols in changed.items() if not _NEVER_TESTED.search(path)}
        self.came_from: dict[str, tuple[str, str]] = {}
        self.whole: dict[Project, str] = {}  # the projects of which every test is to run, and why
        self.expanded: set[str] = set()  # the names that a rule has already searched for
        self._rules = finder.rules
        self._protected = [path for path, why in finder.unseen().items() if why == "protected" and is_code(path)]
        self._direct_only = direct_only
        self._depended_on: set[str] = set()
        self._matches: dict[tuple[str, Project], list[str]] = {}
        self._settings: dict[Project, str] = {}

    def impact(self) -> Impact:
        queue = deque(self.changed)
        while queue:
            path = queue.popleft()
            for dependent, how in self._dependents(path):
                if dependent != path:
                    self._depended_on.add(path)
                if dependent not in self.came_from and dependent not in self.changed:
                    self.came_from[dependent] = path, how
                    if not self._direct_only:
                        queue.append(dependent)
        self._allow_for_protected()
        return self._collect()

    def _allow_for_protected(self) -> None:
        """A runner loads the code that Jade may not read, so any test may reach the change through it."""
        if not self._protected:
            return
        reached = {
            self._rule(path).owner(path, self.survey) for path in (*self.changed, *self.came_from) if is_code(path)
        }
        for path in self._protected:
            owner = self._rule(path).owner(path, self.survey)
            if owner and owner in reached:
                self.whole.setdefault(owner, f"{path} is protected, and may depend on the change")

    def _collect(self) -> Impact:
        impact = Impact([Selection(project) for project in self.whole])
        impact.reasons = {f"all tests in {project.folder or 'the root'}": why for project, why in self.whole.items()}
        chosen: dict[Project, list[str]] = {}
        for path in (*self.changed, *self.came_from):
            rule = self._rule(path)
            owner = rule.owner(path, self.survey)
            if owner is None or owner in self.whole or not rule.is_selected(path, self.survey):
                continue
            if self.survey.is_main(owner) or any(is_under(edited, owner.folder) for edited in self.changed):
                chosen.setdefault(owner, []).append(path)
                impact.reasons[path] = self._reason(path)
        # The walk finds a package's tests all at once, whether or not they name what changed.
        nearest = sorted(impact.reasons.items(), key=lambda entry: not entry[1].startswith(("changed", "names ")))
        impact.reasons = dict(nearest)
        for project, files in chosen.items():
            everything = len(files) > 1 and set(self.survey.tests.get(project, ())) == set(files)
            impact.selections.append(Selection(project, () if everything and project.runner else tuple(files)))
        reached = self.changed if self.whole else {*self._depended_on, *impact.reasons}
        alone = (path for path in self.changed if path not in reached)
        impact.unreached = [path for path in alone if role_of(path) == Role.SOURCE and path in self.tree]
        return impact

    def _reason(self, path: str) -> str:
        if path not in self.came_from:
            return "changed"
        via, how = self.came_from[path]
        origin, steps = via, 0
        while origin in self.came_from:
            origin, steps = self.came_from[origin][0], steps + 1
        symbols = self.changed[origin]
        text = self.tree.text(path)
        if named := [name for name in symbols if re.search(rf"\b{re.escape(name.rpartition('.')[2])}\b", text)]:
            return f"names {', '.join(named[:3])} of {origin}"
        target = f"{origin}::{symbols[0]}" if len(symbols) == 1 else origin
        return f"{how} {via}, which reaches {target}" if steps else f"{how} {target}"

    def _rule(self, path: str) -> ImpactRule:
        return next((rule for rule in self._rules if path.endswith(rule.suffixes)), ImpactRule())

    def _dependents(self, path: str) -> Dependents:
        rule = self._rule(path)
        owner = rule.owner(path, self.survey)
        # A runner may also take files that are not code, such as documents with examples.
        if owner is None or not (rule.suffixes if owner.runner else role_of(path) in (Role.SOURCE, Role.TEST)):
            return self._readers(path)
        return rule.dependents(path, owner, self)

    def with_indirect_users(self, path: str, owner: Project, users: list[tuple[str, str]]) -> Dependents:
        """Adds what may run the file without naming it: the runner's set-up, a program, a build, a loader."""
        yield from users
        if self._configures(path, owner):
            self.whole.setdefault(owner, f"{path} is part of the runner's set-up")
        if path not in self.changed or self.is_only_a_test(path) or self._direct_only:
            return
        starts = "|".join(rule.starts_programs for rule in self._rules if rule.starts_programs)
        built = owner.runner.built_code(owner.folder, self.tree) if owner.runner else ""
        for regex, how in ((starts, "starts a program, which may run"), (built, "uses the build of")):
            yield from ((other, how) for other in self.matching(regex, owner) if _is_test_code(other))
        if all(_is_test_code(user) for user, _ in users):
            loads = "|".join(rule.loads_by_name for rule in self._rules if rule.loads_by_name)
            yield from ((other, "loads code by name, perhaps") for other in self.matching(loads, owner))

    def _configures(self, path: str, owner: Project) -> bool:
        if owner.runner is None or self.is_only_a_test(path):
            return False
        if posixpath.basename(path).startswith(owner.runner.config_stems):
            return True
        if owner not in self._settings:
            self._settings[owner] = owner.runner.settings(owner.folder, self.tree)
        module, rule = posixpath.splitext(posixpath.basename(path))[0], self._rule(path)
        named = rf"(?:{rule.in_settings(re.escape(module))})(?![\w/-])"
        return module not in rule.folder_stems and bool(re.search(named, self._settings[owner]))

    def matching(self, regex: str, owner: Project) -> list[str]:
        """The project's files that match. An empty pattern matches none."""
        if (regex, owner) not in self._matches:
            paths = self.contents.files_matching(Pattern(regex, regex=True)) if regex else ()
            self._matches[regex, owner] = [path for path in paths if self.survey.owner(path) is owner]
        return self._matches[regex, owner]

    def is_only_a_test(self, path: str) -> bool:
        """False for code that holds tests of its own, such as examples in its comments."""
        return self.survey.is_test(path) and (_is_test_code(path) or stem(path).lower().startswith("test"))

    @cached_property
    def indexed(self) -> bool:
        return self.index.wait(_INDEX_WAIT_SECONDS)

    def _readers(self, path: str) -> Dependents:
        """For a file that is not code of a project with tests."""
        # A package of a monorepo may have no tests of its own.
        is_code = role_of(path) == Role.SOURCE and self.indexed
        importers = [(other, "imports") for other in self.imports.dependents(path)] if is_code else []
        if path not in self.changed:
            return importers
        holders = self.contents.files_matching(Pattern(posixpath.basename(path)))
        if role_of(path) not in (Role.DOCS, Role.CHANGELOG) or re.search(r"(?:^|/)test|requirements|constraints", path):
            for project in self.survey.enclosing(path):
                self.whole.setdefault(project, f"{path} changed, and any test may depend on it")
        return [(other, "names") for other in holders if self.survey.owner(other)] + importers


def _is_test_code(path: str) -> bool:
    return role_of(path) == Role.TEST or bool(re.search(r"(?:^|/)test/", path))
