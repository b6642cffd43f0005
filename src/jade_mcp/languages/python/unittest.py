"""unittest, through a small driver that records outcomes."""

import json
import posixpath

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection, Toolbox, new_scratch
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.languages.python.pytest import REPORTERS


def looks_like_python_test(path: str) -> bool:
    name = posixpath.basename(path)
    return name.endswith(".py") and (name.startswith("test_") or name.endswith("_test.py") or name == "tests.py")


class Unittest(Runner):
    name = "unittest"
    suffixes = (".py",)

    def __init__(self, files: list[str]) -> None:
        self._files = dict.fromkeys(files)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path in self._files

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return path in self._files or "TestCase" in tree.text(path)

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        scratch = new_scratch(toolbox)
        report = scratch / "report"
        files = [as_argument(path, selection.folder) for path in selection.files or self._files]
        driver = str(REPORTERS / "jade_unittest.py")
        filters = [word for name in selection.names for word in ("-k", name)]
        return [
            Step(
                [toolbox.python(selection.folder), driver, str(report), str(scratch / "input")],
                selection.folder,
                abridged("python -m unittest", [*selection.arguments, *filters]),
                read=lambda run: read_recorded(report, run),
                scratch=scratch,
                feed=json.dumps({"files": files, "names": selection.names}).encode(),
            )
        ]
