"""Jest and Vitest, which write the same JSON report."""

import re
from functools import partial
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.node.reports import read_jest_report
from jade_mcp.languages.node.runner import FETCHER, NodeRunner, RunnerWords, name_pattern, shown_words, started_as

_PATH_PATTERNS = ("--testPathPattern", "--testPathPatterns")


def _name_filter(selection: Selection, words: RunnerWords) -> list[str]:
    """The project's own filter on titles still applies."""
    if not selection.names:
        return []
    patterns = [*words.take("-t", "--testNamePattern"), name_pattern(selection.names)]
    both = "^" + "".join(f"(?=.*?(?:{pattern}))" for pattern in patterns)
    return [f"--testNamePattern={both if patterns[1:] else patterns[0]}"]


class Jest(NodeRunner):
    """Runs Jest, and reads its JSON report."""

    name = program = "jest"
    starts = rf"{started_as('jest')}|{FETCHER}(?:react-scripts|craco|react-app-rewired) test"
    config_stems = ("jest.config",)
    list_options = (
        r"--(?:\w+Patterns?|projects|(?:select|ignore)Projects|roots|reporters|setupFiles\w*|testMatch|testRegex"
        r"|module(?:Directories|FileExtensions|Paths)|coverageReporters|snapshotSerializers)(?<!NamePattern)"
    )

    def takes(self, path: str, words: RunnerWords, selection: Selection, tree: Tree) -> bool:
        patterns = [*words.patterns, *RunnerWords(words.options, []).take(*_PATH_PATTERNS)]
        whole = str(tree.root / selection.folder / path)
        try:
            return not patterns or any(re.search(each.removeprefix("./"), whole, re.IGNORECASE) for each in patterns)
        except re.error:
            return True  # Jest, too, runs every test when it cannot read a pattern.

    def step(self, selection: Selection, words: RunnerWords, scratch: Path, environments: Environments) -> Step:
        report, filters = scratch / "report.json", _name_filter(selection, words)
        words.take("--json", "--outputFile")
        own = ["--watchAll=false", "--json", f"--outputFile={report}", "--passWithNoTests"]
        if (selection.files or filters) and "--coverage" not in selection.args:
            words.take("--coverage", "--collectCoverage")
            own.append("--coverage=false")
        if selection.files:
            words.take(*_PATH_PATTERNS)
            own.append("--runTestsByPath")
        # The files come first, where no option can take them for its values.
        given = [*(selection.arguments or words.patterns), *filters, *words.flat]
        read = partial(read_jest_report, report, filtered=bool(filters))
        return Step([*given, *own], selection.folder, shown_words(*given), read=read)

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        words = self._words(list(step.argv[1:]))
        workers = {word for option in words.options if re.match("--maxWorkers|-w", option[0]) for word in option}
        kept = [word for word in step.argv[1:] if word not in workers]
        return self._under_node(step, [*kept, "--runInBand", "--testTimeout=86400000"], bench)


class Vitest(NodeRunner):
    """Runs Vitest once, and reads its JSON report."""

    name = program = "vitest"
    starts = started_as("vitest") + r"(?! (?:bench|list|init)\b)"
    config_stems = ("vitest.", "vite.config")

    def takes(self, path: str, words: RunnerWords, selection: Selection, tree: Tree) -> bool:
        fragments = _fragments(words)
        return not fragments or any(each.removeprefix("./").lower() in path.lower() for each in fragments)

    def step(self, selection: Selection, words: RunnerWords, scratch: Path, environments: Environments) -> Step:
        report, filters = scratch / "report.json", _name_filter(selection, words)
        words.take("-w", "--run", "--outputFile", "--outputFile.json", "--reporter", "--passWithNoTests")
        own = ["--reporter=default", "--reporter=json", f"--outputFile.json={report}", "--passWithNoTests"]
        if (selection.files or filters) and "--coverage" not in selection.args:
            words.take("--coverage", "--coverage.enabled")
            own.append("--coverage.enabled=false")
        # Vitest takes a relative path as a fragment, which `data.test.ts` shares with `a.test.ts`.
        targets = [str(environments.workspace.root / path) for path in selection.files] or _fragments(words)
        shown = shown_words("run", *(selection.arguments or targets), *filters, *words.flat)
        read = partial(read_jest_report, report, filtered=bool(filters))
        return Step(["run", *targets, *filters, *words.flat, *own], selection.folder, shown, read=read)

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        patient = ["--testTimeout=0", "--hookTimeout=0"]
        return DebugLaunch("node", [*step.argv, "--no-file-parallelism", *patient, DEBUG_OPTIONS])


def _fragments(words: RunnerWords) -> list[str]:
    return [word for word in words.patterns if word not in ("run", "watch", "dev")]
