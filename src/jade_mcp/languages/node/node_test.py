"""Node's built-in runner, with a reporter of Jade's."""

import glob
from functools import partial
from pathlib import Path

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import BadArgument
from jade_mcp.languages.node.reports import javascript_places
from jade_mcp.languages.node.runner import REPORTERS, NodeRunner, name_pattern


class NodeTest(NodeRunner):
    """Runs `node --test`."""

    name = "node:test"
    test_folders = ("test", "tests", "__tests__")
    program = "node"

    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        report = scratch / "report"
        filters = [f"--test-name-pattern={name_pattern([name])}" for name in selection.names]
        # Before version 21, node leaves patterns to the shell.
        targets = selection.arguments or [
            path
            for pattern in self.patterns
            for path in sorted(glob.glob(pattern, root_dir=tree.root / selection.folder, recursive=True)) or [pattern]
            if "node_modules/" not in path
        ]
        argv = [*self.options, "--test", *filters]
        argv += ["--test-reporter=spec", "--test-reporter-destination=stdout"]
        argv += [f"--test-reporter={(REPORTERS / 'jade_node.mjs').as_uri()}", f"--test-reporter-destination={report}"]
        shown = abridged(f"{self.program} --test", [*filters, *self.targets(selection)])
        read = partial(read_recorded, report, read_stack=javascript_places)
        return Step([*argv, *targets], selection.folder, shown, read=read)

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        if len(selection.files) != 1:
            raise BadArgument("node runs each test file in a process of its own", "Send one file.")
        return self._under_node(step, [word for word in step.argv[1:] if word != "--test"], bench)


class TsxTest(NodeTest):
    """Runs `tsx --test`."""

    program = "tsx"
