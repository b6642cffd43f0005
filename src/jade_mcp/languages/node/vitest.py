"""Vitest."""

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection, Toolbox, new_scratch
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.runner import NodeRunner, name_pattern, read_jest_report


class Vitest(NodeRunner):
    name = "vitest"
    config_stems = ("vitest.", "vite.config")
    dropped_options = ("-w",)

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        scratch = new_scratch(toolbox)
        report = scratch / "report.json"
        filters = [f"--testNamePattern={name_pattern(selection.names)}"] if selection.names else []
        # Vitest takes a relative path as a fragment, which `data.test.ts` shares with `a.test.ts`.
        targets = [str(tree.root / path) for path in selection.files] or self.patterns
        argv = [toolbox.program("vitest", selection.folder), "run", *targets, *self.options, *filters]
        argv += ["--reporter=default", "--reporter=json", f"--outputFile.json={report}"]
        return [
            Step(
                argv,
                selection.folder,
                abridged("vitest run", [*self.targets(selection), *(["-t", *selection.names] if filters else [])]),
                env=self.env,
                read=lambda run: read_jest_report(report, run, bool(filters)),
                scratch=scratch,
            )
        ]
