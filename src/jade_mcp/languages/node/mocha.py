"""Mocha, with a reporter of Jade's."""

import json
from pathlib import Path

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.runner import REPORTERS, NodeRunner, name_pattern


class Mocha(NodeRunner):
    name = program = "mocha"
    config_stems = (".mocharc",)
    test_folders = ("test", "tests", "spec", "__tests__")
    dropped_options = ("-w", "-R", "--parallel")

    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        report = scratch / "report"
        filters = [f"--grep={name_pattern(selection.names)}"] if selection.names else []
        argv = [*self.options, "--no-watch", "--no-parallel", *filters]
        argv += ["--reporter", str(REPORTERS / "jade_mocha.cjs"), *self.targets(selection)]
        return Step(
            argv,
            selection.folder,
            abridged("mocha", [*self.targets(selection), *(["-f", *selection.names] if filters else [])]),
            env={"JADE_REPORT": str(report), "JADE_REQUEST": str(scratch / "input")},
            read=lambda run: read_recorded(report, run),
            feed=json.dumps({"files": selection.arguments}).encode(),
        )
