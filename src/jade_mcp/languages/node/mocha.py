"""Mocha, with a reporter of Jade's."""

import json
from pathlib import Path

from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.languages.node.reports import javascript_places
from jade_mcp.languages.node.runner import REPORTERS, NodeRunner, name_pattern


class Mocha(NodeRunner):
    """Runs Mocha in one process."""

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
            self._shown("mocha", "-f", selection),
            env={"JADE_REPORT": str(report), "JADE_REQUEST": str(scratch / "input")},
            read=lambda run: read_recorded(report, run, read_stack=javascript_places),
            feed=json.dumps({"files": selection.arguments}).encode(),
        )

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        script = self._entry_point(step, bench).with_name("_mocha")
        return self._under_node(step, [str(script), *step.argv[1:], "--timeout=0"], bench)
