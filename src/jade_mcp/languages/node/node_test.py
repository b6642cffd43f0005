"""Node's built-in runner, with a reporter of Jade's."""

import glob
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.recorded import read_recorded
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import BadArgument
from jade_mcp.languages.node.reports import javascript_places
from jade_mcp.languages.node.runner import (
    LAUNCHERS,
    REPORTERS,
    NodeRunner,
    RunnerWords,
    matches_glob,
    name_pattern,
    shown_words,
)

_FOUND_BY_DEFAULT = re.compile(r"(?:^|/)(?:test/.*|test(?:-[^/]*)?|[^/]*[._-]test)\.[cm]?[jt]s$")
_DECLARATION = re.compile(r"""(\w+\.)?\b(test|it|describe|suite)(?:\.\w+)?\(\s*(['"`])(.*?)(?:\3|\$\{)""")
_FIRST_WITH_GLOBS = 21


class NodeTest(NodeRunner):
    """Runs `node --test`."""

    name = "node:test"
    program = "node"
    starts = rf"{LAUNCHERS}(?:\S*/)?node(?= (?:\S+ )*--test(?: |$))"
    test_folders = ("test", "tests", "__tests__")

    def takes(self, path: str, words: RunnerWords, selection: Selection, tree: Tree) -> bool:
        if words.patterns:
            return any(matches_glob(path, pattern) for pattern in words.patterns)
        return not selection.start.program or bool(_FOUND_BY_DEFAULT.search(path))

    def step(self, selection: Selection, words: RunnerWords, scratch: Path, environments: Environments) -> Step:
        report, workspace = scratch / "report", environments.workspace
        words.take(
            "--test-reporter", "--test-reporter-destination", *(["--test-name-pattern"] if selection.names else [])
        )
        texts = [source.text for source in map(workspace.peek, selection.files) if source and selection.names]
        titles = dict.fromkeys(title for name in selection.names for title in _titles_to_run(name, texts))
        given = [*words.flat, "--test", *(f"--test-name-pattern={name_pattern([title])}" for title in titles)]
        own = ["--test-reporter=spec", "--test-reporter-destination=stdout"]
        own += [f"--test-reporter={(REPORTERS / 'jade_node.mjs').as_uri()}", f"--test-reporter-destination={report}"]
        targets, folder = selection.arguments or words.patterns, workspace.root / selection.folder
        if any(map(glob.has_magic, targets)):
            node = environments.program("node", selection.folder, selection.start.env)
            version = environments.children.run([node, "--version"], cwd=folder, timeout=10).stdout
            reads_globs = int(re.sub(rb"\D", b"", version.partition(b".")[0]) or 0) >= _FIRST_WITH_GLOBS
            targets = [path for target in targets for path in _for_node(target, folder, reads_globs)]
        read = partial(read_recorded, report, read_stack=javascript_places)
        return Step([*given, *own, *targets], selection.folder, shown_words(*given, *targets), read=read)

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        if len(selection.files) != 1:
            raise BadArgument("node runs each test file in a process of its own", "Send one file.")
        options = [word for word in step.argv[1:-1] if word != "--test"]
        return self._under_node(step, [*options, str(tree.root / selection.files[0])], bench)


class TsxTest(NodeTest):
    """Runs `tsx --test`."""

    program = "tsx"
    starts = NodeTest.starts.replace("node(", "tsx(")


def _for_node(target: str, folder: Path, reads_globs: bool) -> list[str]:
    """A newer node reads even `app/[id]/a.test.js` as a pattern, and an older one reads no pattern at all."""
    if (folder / target).exists():
        return [glob.escape(target) if reads_globs else target]
    found = [] if reads_globs else sorted(glob.glob(target, root_dir=folder, recursive=True))
    return [path for path in found if "node_modules/" not in path] or [target]


def _titles_to_run(name: str, texts: list[str]) -> Iterator[str]:
    """A subtest exists only while its parent runs, so the parent has to be chosen too. A suite does not."""
    *outer, own = name.split(" > ")
    declared = [found for text in texts for found in _DECLARATION.findall(text)]
    suites = [title for _, kind, _, title in declared if kind in ("describe", "suite")]
    yield from (title for title in outer if title not in suites)
    parent = ""
    for context, kind, _, title in declared:
        if not context and kind in ("test", "it"):
            parent = title
        elif context and own in title and parent and not outer:
            yield parent
    yield own
