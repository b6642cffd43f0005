"""Which tests a file, a name or a list of failures stands for."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from jade_mcp.checks.discovery import Projects, Survey
from jade_mcp.checks.model import Failure
from jade_mcp.checks.project import Project, Selection
from jade_mcp.checks.reports.declarations import test_functions
from jade_mcp.errors import BadArgument, NotFound, Unavailable, did_you_mean
from jade_mcp.index.contents import Contents
from jade_mcp.index.patterns import Pattern
from jade_mcp.platform.paths import is_under, joined
from jade_mcp.workspace.workspace import Workspace

NO_RUNNER = "Set testFile and testName for its area in .jade/project.json."
_INHERITANCE_LEVELS = 3


class NotATest(Unavailable):
    """The file is code of a project with tests, but holds none."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} holds no tests", "Name a test file.")
        self.path = path


def grouped(survey: Survey, files: Iterable[str], names: tuple[str, ...] = (), named: bool = False) -> list[Selection]:
    by_project: dict[Project, list[str]] = {}
    for path in files:
        if owner := survey.owner(path):
            by_project.setdefault(owner, []).append(path)
    return [Selection(project, tuple(paths), names, named=named) for project, paths in by_project.items()]


@dataclass
class Selector:
    """Finds the projects and files that hold the tests asked for."""

    _workspace: Workspace
    _projects: Projects
    _contents: Contents

    def by_file_and_name(self, file: str | None, name: str | None) -> list[Selection]:
        """`file` may be a folder, and either may be a whole `path::name`."""
        if file and "::" in file and not name:
            file, name = file.split("::", 1)
        elif name and re.match(r"[^:\s]+\.\w+::", name):
            file, name = name.split("::", 1)
        if name and "\0" in name:
            raise BadArgument("test holds a NUL character")
        survey, names = self._projects.survey(), (name,) if name else ()
        path = joined("", self._workspace.resolve(file)) if file else ""
        if not (self._workspace.root / path).exists():
            raise NotFound(f"{path} does not exist{did_you_mean(path, survey.tree.paths)}")
        if (self._workspace.root / path).is_dir():
            if not name:
                return self._in_folder(survey, path)
            longer = self._longer(name, survey, path)
            return [replace(selection, longer=longer) for selection in self._by_name(survey, name, path)]
        owner, area = survey.owner(path), survey.area_of(path)
        if owner is None:
            raise Unavailable(f"no test runner is known for {path}", NO_RUNNER)
        if owner.runner and not (area and area.test_file) and not owner.runner.could_be_test(path, survey.tree):
            raise NotATest(path)
        return [Selection(owner, (path,), names, named=True, longer=self._longer(name or "", survey, path))]

    def survey(self) -> Survey:
        return self._projects.survey()

    def everything(self) -> list[Selection]:
        survey = self._projects.survey()
        projects = [project for project in survey.projects if project.runner and survey.is_main(project)]
        projects += [survey.project_of(area) for area in survey.areas if area.test]
        if not projects:
            raise Unavailable("no test runner is known here that could be given args", NO_RUNNER)
        return [Selection(project) for project in projects]

    def by_selector(self, selector: str) -> list[Selection]:
        """A path, a `path::name` or a name."""
        path = selector.partition("::")[0]
        suffixes = tuple(end for each in self.survey().projects if each.runner for end in each.runner.suffixes)
        looks_like_file = " " not in path and path.endswith(suffixes)
        if path and "\0" not in path and (looks_like_file or os.path.exists(self._workspace.root / path)):
            return self.by_file_and_name(selector, None)
        return self.by_file_and_name(None, selector)

    def _longer(self, name: str, survey: Survey, within: str) -> tuple[str, ...]:
        paths = self._contents.files_matching(Pattern(name)) if name.isidentifier() else ()
        texts = (survey.tree.text(path) for path in paths if is_under(path, within) and survey.is_test(path))
        declared = dict.fromkeys(test for text in texts for test in test_functions(text))
        return tuple(test for test in declared if name in test and name != test) if name in declared else ()

    def by_failures(self, failures: Iterable[tuple[str, Failure]]) -> list[Selection]:
        """Each failure comes with the folder that its run started in."""
        survey = self._projects.survey()
        whole_files: dict[str, None] = {}
        # A name whose file is unknown must not be looked for only in the files of the others.
        named: dict[tuple[Project, bool], tuple[dict[str, None], dict[str, None]]] = {}
        for folder, failure in failures:
            area = survey.area_of(failure.test_file) if failure.test_file else None
            if not failure.test or (area and area.test_file and not area.test_name):
                whole_files[failure.test_file] = None
                continue
            owner = survey.owner(failure.test_file) if failure.test_file in survey.tree else None
            for selection in (
                [Selection(owner, (failure.test_file,))] if owner else self._by_name(survey, failure.test, folder)
            ):
                files, names = named.setdefault((selection.project, bool(selection.files)), ({}, {}))
                files.update(dict.fromkeys(selection.files))
                names[failure.test] = None
        selections = grouped(survey, (path for path in whole_files if path in survey.tree), named=True)
        return selections + [
            Selection(project, tuple(files), tuple(names), named=bool(files))
            for (project, _), (files, names) in named.items()
        ]

    def _in_folder(self, survey: Survey, folder: str) -> list[Selection]:
        selections = grouped(survey, filter(survey.is_test, survey.tree.under(folder)))
        if not selections:
            raise Unavailable(f"{folder or 'the root'} holds no test file that a known runner takes", NO_RUNNER)
        return selections

    def _by_name(self, survey: Survey, name: str, folder: str) -> list[Selection]:
        """The test files that hold the name; a name made at run time is left for each runner to look for."""

        def wanted(path: str) -> bool:
            owner = survey.owner(path) if is_under(path, folder) else None
            return owner is not None and (is_under(folder, owner.folder) or survey.is_main(owner, folder))

        if holders := [path for path in self._holders(name, survey) if wanted(path)]:
            return grouped(survey, holders, (name,))
        projects = [project for project in survey.projects if project.runner and survey.is_main(project)]
        if folder and not any(project.folder == folder for project in projects):
            return [Selection(found.project, found.files, (name,)) for found in self._in_folder(survey, folder)]
        projects += [survey.project_of(area) for area in survey.areas if area.test_name]
        selections = [Selection(project, (), (name,)) for project in projects if is_under(project.folder, folder)]
        if not selections:
            raise Unavailable("no test runner is known here, so no test can be run by name", NO_RUNNER)
        return selections

    def _holders(self, name: str, survey: Survey) -> list[str]:
        if "\n" in name:
            return []
        parts = re.split(r"::|[#.]", re.split(r"[\[(/]", name)[0])
        if all(re.fullmatch(r"\w+", part, re.ASCII) for part in parts):
            declares = Pattern(rf"(\b(def|fn|func|fun|void|class|object) |!\(\s*){parts[-1]}\b", regex=True)
            declaring = [path for path in self._contents.files_matching(declares) if survey.owner(path)]
            holders = list(filter(survey.is_test, self._with_heirs(declaring, survey)))
            if len(parts) > 1:
                holders = [path for path in holders if parts[-2] in path + survey.tree.text(path)] or holders
            if holders:
                return holders
        return list(filter(survey.is_test, self._contents.files_matching(Pattern(name))))

    def _with_heirs(self, paths: list[str], survey: Survey) -> list[str]:
        """A test method also runs in every class that inherits it."""
        found, newest = dict.fromkeys(paths), paths
        for _ in range(_INHERITANCE_LEVELS):
            texts = (survey.tree.text(path) for path in newest if "test" in path.lower())
            classes = {name for text in texts for name in re.findall(r"\bclass ([A-Z]\w+)", text, re.ASCII)}
            if not classes:
                break
            heir = Pattern(
                rf"\bclass \w+.*(\(|,|:|<|extends|implements|with) *(\w+\.)*({'|'.join(classes)})\b", regex=True
            )
            suffixes = tuple({os.path.splitext(path)[1] for path in newest})
            newest = [
                path for path in self._contents.files_matching(heir) if path not in found and path.endswith(suffixes)
            ]
            found.update(dict.fromkeys(newest))
        return list(found)
