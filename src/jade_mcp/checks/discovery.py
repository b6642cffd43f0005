"""The projects of a repository, and the commands that build and test each."""

import functools
import posixpath
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from jade_mcp.checks.project import Project, ProjectFinder, Script, is_incidental
from jade_mcp.checks.tree import Tree
from jade_mcp.index import roles
from jade_mcp.platform.paths import is_under, joined, relative, upwards
from jade_mcp.workspace.config import PROJECT_FILE, Area
from jade_mcp.workspace.text import as_shown
from jade_mcp.workspace.workspace import Workspace

_REMEMBERED_TEXTS = 1024
_KEYS = {"build": "build", "typecheck": "typecheck", "tests": "test"}


class Choice(NamedTuple):
    """How one project is checked: by a script, or with none by its runner."""

    project: Project
    script: Script | None


def area_folder(area: Area) -> str:
    return joined("", area.path)


def _configured(area: Area, kind: str) -> str:
    return {"build": area.build, "typecheck": area.typecheck, "tests": area.test}.get(kind, "")


def _covers(outer: Project, inner: Project, kind: str) -> bool:
    families = {project.family or project.language for project in (outer, inner)}
    return kind in outer.covers and is_under(inner.folder, outer.folder) and (not outer.language or len(families) == 1)


class Survey:
    """The projects of one tree: which of them owns a file, and which commands check a folder."""

    def __init__(self, tree: Tree, areas: Sequence[Area], finders: Sequence[ProjectFinder]) -> None:
        self.tree = tree
        self.areas = areas
        found = [project for find in finders for project in find(tree)]
        # Outer projects first, and in one folder the order of discovery.
        self.projects = sorted(found, key=lambda project: project.folder.split("/") if project.folder else [])
        self._of_areas = [Project(area_folder(area), area.language, PROJECT_FILE) for area in areas]
        self._by_folder: dict[str, list[Project]] = {}
        for project in self.projects:
            self._by_folder.setdefault(project.folder, []).append(project)

    def area_of(self, path: str) -> Area | None:
        holding = [area for area in self.areas if is_under(path, area_folder(area))]
        return max(holding, key=lambda area: len(area_folder(area)), default=None)

    def project_of(self, area: Area) -> Project:
        return self._of_areas[self.areas.index(area)]

    def is_main(self, project: Project, target: str = "") -> bool:
        """Not a fixture or an example, unless project.json or the caller names it."""
        named = any(area_folder(area) == project.folder for area in self.areas)
        return named or not is_incidental(relative(project.folder, target))

    def choices(self, kind: str, target: str = "") -> list[Choice]:
        """What to run for the projects in and below `target`."""
        chosen = [
            Choice(project, Script(run, PROJECT_FILE))
            for area, project in zip(self.areas, self._of_areas, strict=True)
            if (run := _configured(area, kind)) and is_under(project.folder, target)
        ]
        for project in self.projects:
            area = self.area_of(project.folder)
            if not is_under(project.folder, target) or not self.is_main(project, target):
                continue
            if area and _configured(area, kind) and is_under(area_folder(area), target):
                continue
            if any(_covers(choice.project, project, kind) for choice in chosen):
                continue
            if kind == "tests" and project.runner and project.plain_tests:
                chosen.append(Choice(project, None))
            elif kind in project.scripts:
                chosen.append(Choice(project, project.scripts[kind]))
        return sorted(chosen, key=self._area_order)

    def test_commands(self, project: Project) -> list[tuple[str, Script]]:
        """The commands through which a full run may reach the project's tests, outermost first, with their folders."""
        area = self.area_of(project.folder)
        configured = [(area_folder(area), Script(area.test, PROJECT_FILE))] if area and area.test else []
        outer = [other for other in self.projects if other is not project and _covers(other, project, "tests")]
        # An example is not run with the whole.
        owners = [*(outer if self.is_main(project) else ()), project]
        return configured + [(each.folder, each.scripts["tests"]) for each in owners if "tests" in each.scripts]

    def _area_order(self, choice: Choice) -> int:
        area = self.area_of(choice.project.folder)
        return self.areas.index(area) if area else len(self.areas)

    def owner(self, path: str) -> Project | None:
        """The nearest project that could run the file as a test, else an area with commands for tests."""
        for folder in upwards(posixpath.dirname(path)):
            for project in self._by_folder.get(folder, ()):
                if project.runner and path.endswith(project.runner.suffixes):
                    return project
        area = self.area_of(path)
        return self.project_of(area) if area and (area.test or area.test_file or area.test_name) else None

    def enclosing(self, path: str) -> list[Project]:
        """The nearest projects with tests, whatever the file's language."""
        for folder in upwards(posixpath.dirname(path)):
            if projects := [project for project in self._by_folder.get(folder, ()) if project.runner]:
                return projects
        return [owner] if (owner := self.owner(path)) else []

    def is_test(self, path: str) -> bool:
        owner = self.owner(path) if path in self.tree else None
        if owner is None:
            return False
        return owner.runner.is_test(path, self.tree) if owner.runner else roles.is_test(path)

    @cached_property
    def tests(self) -> dict[Project, list[str]]:
        tests: dict[Project, list[str]] = {}
        for path in filter(self.is_test, self.tree.paths):
            if owner := self.owner(path):
                tests.setdefault(owner, []).append(path)
        return tests


def read_tree(workspace: Workspace) -> Tree:
    @functools.lru_cache(_REMEMBERED_TEXTS)
    def read(path: str) -> str:
        source = workspace.peek(path) if path in workspace.files else None
        return as_shown(source.text) if source else ""

    return Tree(workspace.root, workspace.files.paths(), read)


@dataclass
class Projects:
    """Keeps a survey until a file or an area changes."""

    _workspace: Workspace
    _finders: Sequence[ProjectFinder]
    _latest: tuple[int, Survey] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def survey(self) -> Survey:
        """Raises BadConfig."""
        areas = self._workspace.project().areas
        with self._lock:
            cursor = self._workspace.files.cursor
            if self._latest is None or self._latest[0] != cursor or self._latest[1].areas != areas:
                self._latest = cursor, Survey(read_tree(self._workspace), areas, self._finders)
            return self._latest[1]


def draft_areas(survey: Survey) -> list[dict[str, str]]:
    """One area a folder. A runner that Jade starts itself is left out: as a command, it would give no report."""
    areas: dict[str, dict[str, str]] = {}
    for project in filter(survey.is_main, survey.projects):
        area = areas.setdefault(project.folder, {"path": project.folder or "."})
        if project.language:
            area.setdefault("language", project.language)
    for kind, key in _KEYS.items():
        choices = survey.choices(kind)
        for folder, area in areas.items():
            scripts = [script for project, script in choices if project.folder == folder]
            runs = [script.run for script in scripts if script and not script.obstacle and not script.complete]
            if runs and len(runs) == len(scripts):
                area[key] = " && ".join(runs)
    return list(areas.values())
