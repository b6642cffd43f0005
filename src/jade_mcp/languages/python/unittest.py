"""unittest, through a small driver that records outcomes."""

import json
import posixpath

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.languages.python.environment import interpreter
from jade_mcp.languages.python.pytest import REPORTERS
from jade_mcp.languages.python.reports import tidy_message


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
        report = scratch / "report"
        files = [as_argument(path, selection.folder) for path in selection.files or self._files]
        driver = str(REPORTERS / "jade_unittest.py")
        filters = [word for name in selection.names for word in ("-k", name)]
        return [
            Step(
                [interpreter(selection.folder, environments), driver, str(report), str(scratch / "input")],
                selection.folder,
                abridged("python -m unittest", [*selection.arguments, *filters]),
                read=lambda run: read_recorded(report, run, tidy_message),
                scratch=scratch,
                feed=json.dumps({"files": files, "names": selection.names}).encode(),
            )
        ]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return DebugLaunch("python", step.argv)
