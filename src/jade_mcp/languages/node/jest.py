"""Jest."""

from pathlib import Path

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.runner import NodeRunner, name_pattern, read_jest_report


class Jest(NodeRunner):
    name = program = "jest"
    config_stems = ("jest.config",)

    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        report = scratch / "report.json"
        filters = [f"--testNamePattern={name_pattern(selection.names)}"] if selection.names else []
        argv = [*self.options, "--ci", "--watchAll=false", "--json"]
        argv += [f"--outputFile={report}", "--passWithNoTests", *filters]
        argv += ["--runTestsByPath", *selection.arguments] if selection.files else self.patterns
        return Step(
            argv,
            selection.folder,
            abridged("jest", [*self.targets(selection), *(["-t", *selection.names] if filters else [])]),
            read=lambda run: read_jest_report(report, run, bool(filters)),
        )
