"""Mocha, with a reporter of Jade's that also leaves out what was not chosen."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.declarations import declared_tests
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.languages.node.reports import javascript_places
from jade_mcp.languages.node.runner import REPORTERS, NodeRunner, RunnerWords, shown_words, started_as


class Mocha(NodeRunner):
    """Runs Mocha in one process. It finds the project's files as always, since some of them set up the others."""

    name = program = "mocha"
    starts = started_as("mocha")
    config_stems = (".mocharc",)
    test_folders = ("test", "tests", "spec", "__tests__")

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        tests = (path for path in tree.under(selection.folder) if selection.files and self.is_test(path, tree))
        others = [path for path in tests if path not in selection.files and _only_declares_tests(tree.text(path))]
        request = {
            "files": [
                str(tree.root / self._as_built(path, selection.project.folder, tree)) for path in selection.files
            ],
            "others": [str(tree.root / path) for path in others],
            "names": [re.sub(" [>›] ", " ", name) for name in selection.names],
            "named": selection.named,
        }
        return [
            replace(step, feed=json.dumps(request).encode()) for step in super().steps(selection, tree, environments)
        ]

    def step(self, selection: Selection, words: RunnerWords, scratch: Path, environments: Environments) -> Step:
        report = scratch / "report"
        words.take("-w", "-R", "--reporter", "--parallel", "-p")
        own = ["--no-watch", "--no-parallel", "--reporter", str(REPORTERS / "jade_mocha.cjs")]
        # With no pattern Mocha takes ./test, which need not exist if the caller has named a file.
        has_default = (environments.workspace.root / selection.folder / "test").is_dir()
        patterns = words.patterns or (selection.arguments if selection.named and not has_default else [])
        filters = (word for name in selection.names for word in ("-f", name))
        return Step(
            [*patterns, *words.flat, *own],
            selection.folder,
            shown_words(*(selection.arguments or patterns), *filters, *words.flat),
            env={"JADE_REPORT": str(report), "JADE_REQUEST": str(scratch / "input")},
            read=partial(read_recorded, report, read_stack=javascript_places),
        )

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return self._under_node(step, [*step.argv[1:], "--timeout=0"], bench, "_mocha")


def _only_declares_tests(text: str) -> bool:
    """A file with a hook at its top level, or with no test, may be setting up the others."""
    return bool(declared_tests(text)) and not (re.search(r"^(?:before|after)(?:Each)?\(", text, re.MULTILINE))
