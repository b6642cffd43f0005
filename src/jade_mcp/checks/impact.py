"""The tests that a change can affect. Where it cannot be sure, it includes."""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jade_mcp.checks.discovery.projects import Projects
from jade_mcp.checks.discovery.survey import Survey
from jade_mcp.checks.project import Project, Selection
from jade_mcp.checks.tree import stem
from jade_mcp.index.contents import Contents
from jade_mcp.index.imports.graph import ImportGraph
from jade_mcp.index.index import Index
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.roles import Role, role_of
from jade_mcp.languages.jvm import runner as jvm
from jade_mcp.languages.rust.cargo import cargo_manifest, crate_of
from jade_mcp.platform.paths import is_under, joined, relative, upwards

_INDEX_WAIT_SECONDS = 20
# Each file reached by name costs a search; past this many, the whole suite is hardly larger.
_MOST_REACHED_BY_NAME = 400
_NEVER_TESTED = re.compile(
    r"(?:^|/)\.(?:jade|github|gitlab|vscode|idea|ci|circleci)/|(?:^|/)\.(?:git\w+|editorconfig)$"
)
_STARTS_PROGRAMS = (
    r"\b(subprocess|runpy|child_process|execa|pytester|SpringBootTest|QuarkusTest|ProcessBuilder|Open3)\b"
    r"|\bos\.system\(|\bexec\.Command"
)
_LOADS_BY_NAME = (
    r"\b(import_module|__import__|walk_packages|iter_modules|spec_from_file_location|entry_points|ServiceLoader)\b"
    r"|\b(import|require)\([^'\")]|import\.meta\.glob|Class\.forName|\bDir(\[|\.glob)"
)
_SAME_FOR_IMPORTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")


@dataclass
class Impact:
    selections: list[Selection] = field(default_factory=list)
    # Why each test file was chosen, nearest first; a folder stands for its whole suite.
    reasons: dict[str, str] = field(default_factory=dict)
    # Changed code on which no other file was found to depend.
    unreached: list[str] = field(default_factory=list)


class ImpactFinder:
    def __init__(self, projects: Projects, index: Index, contents: Contents, imports: ImportGraph) -> None:
        self._projects = projects
        self._index = index
        self._contents = contents
        self._imports = imports

    def of(self, changed: Mapping[str, Sequence[str]], direct_only: bool = False) -> Impact:
        """`changed` gives each file with the names of the symbols that changed in it, where they are known."""
        walk = _Walk(self._projects.survey(), self._index, self._contents, self._imports, changed, direct_only)
        return walk.impact()


class _Walk:
    """Breadth first from the changed files, along whatever can make one file depend on another."""

    def __init__(
        self,
        survey: Survey,
        index: Index,
        contents: Contents,
        imports: ImportGraph,
        changed: Mapping[str, Sequence[str]],
        direct_only: bool,
    ) -> None:
        self._survey, self._tree = survey, survey.tree
        self._index, self._contents, self._imports = index, contents, imports
        self._changed = {path: symbols for path, symbols in changed.items() if not _NEVER_TESTED.search(path)}
        self._direct_only = direct_only
        self._came_from: dict[str, tuple[str, str]] = {}
        self._whole: dict[Project, str] = {}
        self._expanded: set[str] = set()
        self._depended_on: set[str] = set()
        self._settings: dict[Project, str] = {}

    def impact(self) -> Impact:
        queue = deque(self._changed)
        while queue:
            path = queue.popleft()
            for dependent, how in self._dependents(path):
                if dependent != path:
                    self._depended_on.add(path)
                if dependent not in self._came_from and dependent not in self._changed:
                    self._came_from[dependent] = path, how
                    if not self._direct_only:
                        queue.append(dependent)
        return self._collect()

    def _collect(self) -> Impact:
        impact = Impact([Selection(project) for project in self._whole])
        impact.reasons = {f"all tests in {project.folder or 'the root'}": why for project, why in self._whole.items()}
        chosen: dict[Project, list[str]] = {}
        for path in (*self._changed, *self._came_from):
            owner = self._survey.owner(path)
            is_crate = path.endswith("Cargo.toml") and path in self._tree
            owner = self._survey.owner(path + ".rs") if is_crate else owner
            if owner is None or owner in self._whole or not (is_crate or self._survey.is_test(path)):
                continue
            if (is_crate or not path.endswith(".rs")) and (self._survey.is_main(owner) or self._was_edited(owner)):
                chosen.setdefault(owner, []).append(path)
                impact.reasons[path] = self._reason(path)
        # The walk finds a package's tests all at once, whether or not they name what changed.
        nearest = sorted(impact.reasons.items(), key=lambda entry: not entry[1].startswith(("changed", "names ")))
        impact.reasons = dict(nearest)
        for project, files in chosen.items():
            everything = len(files) > 1 and set(self._survey.tests.get(project, ())) == set(files)
            impact.selections.append(Selection(project, () if everything and project.runner else tuple(files)))
        impact.unreached = [
            path
            for path in self._changed
            if role_of(path) == Role.SOURCE
            and path in self._tree
            and not (path in self._depended_on or path in impact.reasons or self._whole)
        ]
        return impact

    def _was_edited(self, project: Project) -> bool:
        return any(is_under(path, project.folder) for path in self._changed)

    def _reason(self, path: str) -> str:
        if path not in self._came_from:
            return "changed"
        via, how = self._came_from[path]
        origin, steps = via, 0
        while origin in self._came_from:
            origin, steps = self._came_from[origin][0], steps + 1
        symbols = self._changed[origin]
        text = self._tree.text(path)
        if named := [name for name in symbols if re.search(rf"\b{re.escape(name.rpartition('.')[2])}\b", text)]:
            return f"names {', '.join(named[:3])} of {origin}"
        target = f"{origin}::{symbols[0]}" if len(symbols) == 1 else origin
        return f"{how} {via}, which reaches {target}" if steps else f"{how} {target}"

    def _dependents(self, path: str) -> Iterator[tuple[str, str]]:
        owner = self._survey.owner(path)
        if path.endswith((".rs", "Cargo.toml")) and self._survey.owner(path + ".rs"):
            yield from self._crates(path)
        elif owner is None or (owner.runner is None and role_of(path) not in (Role.SOURCE, Role.TEST)):
            yield from self._readers(path)
        elif owner.runner and owner.runner.name == "ctest":
            self._whole.setdefault(owner, f"{path} changed, and ctest does not know its tests' sources")
        elif owner not in self._whole or path.endswith((".py", ".go", *_SAME_FOR_IMPORTS)):
            yield from self._code_dependents(path, owner)

    def _code_dependents(self, path: str, owner: Project) -> Iterator[tuple[str, str]]:
        if self._configures(path, owner):
            self._whole.setdefault(owner, f"{path} is part of the runner's set-up")
        if path.endswith(".go"):
            found = list(self._packages(path))
        elif path.endswith((*jvm.SUFFIXES, ".rb")):
            found = list(self._by_name(path, owner))
        else:
            found = list(self._importers(path, owner))
        yield from found
        if path not in self._changed or self._survey.is_test(path) or self._direct_only:
            return
        yield from self._matching(_STARTS_PROGRAMS, owner, "starts a program, which may run", _is_test_code)
        if owner.runner and (built := owner.runner.built_code(owner.folder, self._tree)):
            yield from self._matching(built, owner, "uses the build of", _is_test_code)
        if not any(not _is_test_code(dependent) for dependent, _ in found):
            yield from self._matching(_LOADS_BY_NAME, owner, "loads code by name, perhaps", lambda _: True)

    def _configures(self, path: str, owner: Project) -> bool:
        if owner.runner is None or self._survey.is_test(path):
            return False
        if owner not in self._settings:
            self._settings[owner] = owner.runner.settings(owner.folder, self._tree)
        if posixpath.basename(path).startswith(getattr(owner.runner, "config_stems", ())):
            return True
        module = posixpath.splitext(posixpath.basename(path))[0]
        word = re.escape(module)
        # Node's runners name a file by its path. A bare word there is a setting, such as `timeout`.
        named = rf"/{word}|(?<![\w-]){word}\.[cm]?[jt]sx?" if path.endswith(_SAME_FOR_IMPORTS) else rf"(?<![\w-]){word}"
        return module != "index" and bool(re.search(rf"(?:{named})(?![\w/-])", self._settings[owner]))

    def _matching(
        self, regex: str, owner: Project, how: str, wanted: Callable[[str], bool]
    ) -> Iterator[tuple[str, str]]:
        for path in self._contents.files_matching(Pattern(regex, regex=True)):
            if wanted(path) and self._survey.owner(path) is owner:
                yield path, how

    @cached_property
    def _indexed(self) -> bool:
        return self._index.wait(_INDEX_WAIT_SECONDS)

    def _importers(self, path: str, owner: Project) -> Iterator[tuple[str, str]]:
        if not self._indexed:
            self._whole.setdefault(owner, "the import graph was not ready")
            return
        yield from ((other, "imports") for other in self._imports.dependents(path))
        folder, name = posixpath.split(path)
        if name == "conftest.py":
            yield from (
                (other, "runs under") for other in self._tree.under(folder, ".py") if self._survey.is_test(other)
            )
        # Importing any module of a package first runs the package's own file, with all that it imports.
        if name == "__init__.py":
            yield from ((other, "is in the package of") for other in self._tree.under(folder, ".py"))
        if path not in self._changed:
            return
        # A deleted file has no edges left, and a module named in a string never had one.
        module = posixpath.basename(folder) if stem(path) in ("__init__", "__main__", "index") else stem(path)
        if module and not self._survey.is_test(path):
            word = re.sub(r"[^\w]", ".", module)
            regex = rf"['\"]([\w@.~/-]*[./])?{word}([.:][\w.]+)?['\"]" if path in self._tree else rf"\b{word}\b"
            yield from self._matching(regex, owner, "names", lambda _: True)

    def _by_name(self, path: str, owner: Project) -> Iterator[tuple[str, str]]:
        """In these languages a class is in reach without any import."""
        if len(self._came_from) > _MOST_REACHED_BY_NAME:
            self._whole.setdefault(owner, f"over {_MOST_REACHED_BY_NAME} files depend on the change")
            return
        declarations = self._index.indexed(path).declarations if path in self._tree else ()
        nested_too = path.endswith(".rb")
        names = {
            stem(path),
            *(found.name for found in declarations if not found.depth or (nested_too and found.kind == "class")),
        }
        if path not in self._tree:
            names.add(stem(path).title().replace("_", ""))
        for name in sorted(names - self._expanded):
            self._expanded.add(name)
            for other in self._index.files_with(name):
                if owner.runner is None or other.endswith(owner.runner.suffixes):
                    yield other, "names"

    @cached_property
    def _go_tests(self) -> dict[str, list[str]]:
        by_package: dict[str, list[str]] = {}
        for path in self._tree.under("", "_test.go"):
            by_package.setdefault(posixpath.dirname(path), []).append(path)
        return by_package

    def _packages(self, path: str) -> Iterator[tuple[str, str]]:
        package = posixpath.dirname(path)
        yield from ((other, "is in the package of") for other in self._go_tests.get(package, ()))
        if path.endswith("_test.go") or package in self._expanded:
            return
        self._expanded.add(package)
        module = next((folder for folder in upwards(package) if self._tree.has(folder, "go.mod")), "")
        if declared := re.search(r'^module\s+"?([^\s"]+)', self._tree.text(module, "go.mod"), re.MULTILINE):
            importers = self._contents.files_matching(Pattern(f'"{joined(declared[1], relative(package, module))}"'))
            yield from ((other, "imports") for other in importers if other.endswith(".go"))

    def _crates(self, path: str) -> Iterator[tuple[str, str]]:
        """A crate is compiled and tested as one, so its manifest stands for it."""
        crate = crate_of(path, self._tree)
        manifest = joined(crate, "Cargo.toml")
        package = cargo_manifest(crate, self._tree).get("package")
        if package is None or (path in self._changed and "[workspace" in self._tree.text(path)):
            self._whole.update(dict.fromkeys(self._survey.enclosing(path), f"{path} changed"))
        elif path != manifest:
            yield manifest, "holds"
        else:
            name = re.compile(rf"(?<![\w-]){re.escape(package.get('name', ''))}(?![\w-])")
            for other in self._tree.named("Cargo.toml"):
                sections = cargo_manifest(posixpath.dirname(other), self._tree)
                if name.search(str([value for key, value in sections.items() if "depend" in key or key == "target"])):
                    yield other, "depends on"

    def _readers(self, path: str) -> Iterable[tuple[str, str]]:
        """For a file that is not code of a project with tests."""
        if path not in self._changed:
            return self._importers_outside_projects(path)
        holders = self._contents.files_matching(Pattern(posixpath.basename(path)))
        if role_of(path) not in (Role.DOCS, Role.CHANGELOG) or re.search(r"(?:^|/)test|requirements|constraints", path):
            for project in self._survey.enclosing(path):
                self._whole.setdefault(project, f"{path} changed, and any test may depend on it")
        named = [(other, "names") for other in holders if self._survey.owner(other)]
        return [*named, *self._importers_outside_projects(path)]

    def _importers_outside_projects(self, path: str) -> list[tuple[str, str]]:
        """A package of a monorepo may have no tests of its own."""
        if role_of(path) != Role.SOURCE or not self._indexed:
            return []
        return [(other, "imports") for other in self._imports.dependents(path)]


def _is_test_code(path: str) -> bool:
    return role_of(path) == Role.TEST or bool(re.search(r"(?:^|/)test/", path))
