"""Gradle, with an init script that filters the tests and redirects their reports."""

import re
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.jvm.reports import read_junit
from jade_mcp.languages.jvm.runner import (
    JvmRunner,
    class_patterns,
    fast_path,
    jvm_launch,
    jvm_tests,
    launcher,
    split_options,
)

_SCRIPTS = Path(__file__).parent


def _task_of(path: str) -> str:
    """A source set's tests are run by the task of the same name, which the init script supplies if need be."""
    source_set = re.search(r"(?:^|/)src/(\w*[tT]est\w*)/", path)
    return source_set[1] if source_set and source_set[1] not in ("commonTest", "testFixtures") else "test"


class Gradle(JvmRunner):
    """Runs the project's test tasks, or those of the files that the caller named."""

    name = "gradle"
    starts = r"(?:sh )?(?:\S*/)?gradlew?(?= (?:\S+ )*\S*(?:[tT]est|check|build)(?: |$))(?!.* -x test(?: |$))"

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch = environments.new_scratch()
        argv, shown = launcher("gradle", selection, tree, environments)
        options, goals = split_options(selection, r"-[xpIPD]|--(?:tests|exclude-task|project-dir|init-script|console)")
        tasks = [goal for goal in goals if re.search(r"[tT]est|check$|build$", goal)] or ["test"]
        own_tasks = {path: _task_of(path) for path in selection.files}
        if own_tasks and (selection.named or (selection.names and "test" not in own_tasks.values())):
            tasks = sorted(set(own_tasks.values()))
        elif own_tasks and tasks == ["test"]:
            if not (files := tuple(path for path, task in own_tasks.items() if task == "test")):
                return []
            selection = replace(selection, files=files)
        tests = jvm_tests(selection, tree)
        patterns = [f"{each}.{method}" if method else each for owner, method in tests for each in class_patterns(owner)]
        argv += ["--console=plain", "--no-daemon", "--continue", "-I", str(_SCRIPTS / "jade.init.gradle")]
        filters = [f"--tests={'.'.join(filter(None, [owner or '*', method]))}" for owner, method in tests]
        return [
            Step(
                [*argv, *tasks, *(option for option in options if not re.fullmatch("--(?:console=.*|daemon)", option))],
                selection.folder,
                abridged(shown, [*tasks, *options, *filters]),
                env={"JADE_SCRATCH": str(scratch)},
                read=lambda run: read_junit(sorted(scratch.glob("report*/*.xml")), run.locator) or Results(),
                scratch=scratch,
                feed="\n".join([*patterns, ""]).encode(),
                prepare=fast_path(selection, tree, environments) if tasks == ["test"] else None,
            )
        ]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return jvm_launch(step, ["--init-script", str(_SCRIPTS / "debug.gradle"), f"-PjadeDebug={DEBUG_OPTIONS}"])
