"""Jest and Vitest, which write the same JSON report."""

from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.node.reports import read_jest_report
from jade_mcp.languages.node.runner import NodeRunner, name_pattern


class Jest(NodeRunner):
    """Runs Jest, and reads its JSON report."""

    name = program = "jest"
    config_stems = ("jest.config",)

    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        report = scratch / "report.json"
        filters = [f"--testNamePattern={name_pattern(selection.names)}"] if selection.names else []
        argv = [*self.options, "--ci", "--watchAll=false", "--json"]
        argv += [f"--outputFile={report}", "--passWithNoTests", *filters]
        argv += ["--runTestsByPath", *selection.arguments] if selection.files else self.patterns
        shown = self._shown("jest", "-t", selection)
        return Step(argv, selection.folder, shown, read=lambda run: read_jest_report(report, run, bool(filters)))

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        words = [word for word in step.argv[1:] if not word.startswith("--maxWorkers=")]
        words += ["--runInBand", "--coverage=false", "--testTimeout=86400000"]
        return self._under_node(step, [str(self._entry_point(step, bench)), *words], bench)


class Vitest(NodeRunner):
    """Runs Vitest once, and reads its JSON report."""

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
        shown = self._shown("vitest run", "-t", selection)
        return Step(argv, selection.folder, shown, read=lambda run: read_jest_report(report, run, bool(filters)))

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        argv = [*step.argv, "--no-file-parallelism", "--testTimeout=0", "--hookTimeout=0", DEBUG_OPTIONS]
        return DebugLaunch("node", replace(step, argv=argv).command)
