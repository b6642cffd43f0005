"""Vitest."""

from pathlib import Path

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.runner import NodeRunner, name_pattern, read_jest_report


class Vitest(NodeRunner):
    name = program = "vitest"
    config_stems = ("vitest.", "vite.config")
    dropped_options = ("-w",)

    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        report = scratch / "report.json"
        filters = [f"--testNamePattern={name_pattern(selection.names)}"] if selection.names else []
        # Vitest takes a relative path as a fragment, which `data.test.ts` shares with `a.test.ts`.
        targets = [str(tree.root / path) for path in selection.files] or self.patterns
        argv = ["run", *targets, *self.options, *filters]
        argv += ["--reporter=default", "--reporter=json", f"--outputFile.json={report}"]
        return Step(
            argv,
            selection.folder,
            abridged("vitest run", [*self.targets(selection), *(["-t", *selection.names] if filters else [])]),
            read=lambda run: read_jest_report(report, run, bool(filters)),
        )
