"""pytest and unittest, each with a reporter of Jade's that selects by name and records outcomes."""

import fnmatch
import json
import os
import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.languages.python.environment import CONFIG_FILES, interpreter
from jade_mcp.languages.python.reports import tidy_message
from jade_mcp.platform.paths import is_under

REPORTERS = Path(__file__).with_name("reporters")
_SECTION = re.compile(r"^\[(?:tool[.:])?pytest[^\]\n]*\]((?s:.*?))(?=^\[|\Z)", re.MULTILINE)
_EXPRESSION = re.compile(r"[\w() ]*\b(?:and|or|not) [\w() ]+")


def pytest_settings(folder: str, tree: Tree) -> str | None:
    sections = (_SECTION.search(tree.text(folder, name)) for name in CONFIG_FILES if tree.has(folder, name))
    return next((section[1] for section in sections if section), None)


def listed_setting(settings: str, key: str) -> list[str]:
    """The words of a setting, in INI or TOML."""
    match = re.search(rf"^{key}\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)", settings, re.MULTILINE)
    return re.findall(r"[^\s\"',\[\]]+", match[1]) if match else []


class Pytest(Runner):
    """Runs pytest with the project's interpreter."""

    name = "pytest"
    suffixes = (".py",)

    def __init__(self, patterns: list[str], test_folders: list[str], nested_projects: list[str]) -> None:
        self._nested_projects = nested_projects
        self._patterns = patterns or ["test_*.py", "*_test.py"]
        self._test_folders = test_folders or [""]

    def is_test(self, path: str, tree: Tree) -> bool:
        name = posixpath.basename(path)
        return any(fnmatch.fnmatch(name, posixpath.basename(pattern)) for pattern in self._patterns) and any(
            is_under(path, folder) or fnmatch.fnmatch(path, f"{folder}/*") for folder in self._test_folders
        )

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return self.is_test(path, tree) or bool(re.search(r"^\s*(?:async )?def test", tree.text(path), re.MULTILINE))

    def settings(self, folder: str, tree: Tree) -> str:
        return " ".join(re.findall(r"-p[ \"',]+(\S+)", pytest_settings(folder, tree) or ""))

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch = environments.new_scratch()
        report = scratch / "report"
        names = selection.names
        if len(names) == 1 and _EXPRESSION.fullmatch(names[0]):
            filters = ["-k", names[0]]
        else:
            filters = [f"--jade-name={name}" for name in names]
        argv = [interpreter(selection.folder, environments), "-m", "pytest", "-p", "jade_pytest"]
        argv += [f"--jade-report={report}", "--tb=short", "--color=no", *filters, *selection.arguments]
        # Paths in the project's addopts would be run as well.
        argv += [f"--jade-file={path}" for path in selection.arguments]
        argv += [f"--ignore={folder}" for folder in self._nested_projects if not selection.files]
        shown = abridged("pytest", [*selection.arguments, *(["-k", " or ".join(names)] if names else [])])
        path = os.pathsep.join(filter(None, [environments.variable("PYTHONPATH"), str(REPORTERS)]))
        return [Step(argv, selection.folder, shown, env={"PYTHONPATH": path}, read=_reader(report), scratch=scratch)]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return DebugLaunch("python", [*step.argv, "-p", "jade_one_process"], preload=("pytest",))


def looks_like_python_test(path: str) -> bool:
    name = posixpath.basename(path)
    return name.endswith(".py") and (name.startswith("test_") or name.endswith("_test.py") or name == "tests.py")


class Unittest(Runner):
    """Runs the test files that discovery found."""

    name = "unittest"
    suffixes = (".py",)

    def __init__(self, files: list[str]) -> None:
        self._files = dict.fromkeys(files)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path in self._files

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return path in self._files or "TestCase" in tree.text(path)

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch = environments.new_scratch()
        report, request = scratch / "report", scratch / "input"
        files = [as_argument(path, selection.folder) for path in selection.files or self._files]
        argv = [interpreter(selection.folder, environments), f"{REPORTERS}/jade_unittest.py", str(report), str(request)]
        filters = [word for name in selection.names for word in ("-k", name)]
        shown = abridged("python -m unittest", [*selection.arguments, *filters])
        feed = json.dumps({"files": files, "names": selection.names}).encode()
        return [Step(argv, selection.folder, shown, read=_reader(report), scratch=scratch, feed=feed)]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return DebugLaunch("python", step.argv)


def _reader(report: Path) -> Callable[[Run], Results | None]:
    return lambda run: read_recorded(report, run, tidy_message)
