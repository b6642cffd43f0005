"""Gradle, with an init script that filters the tests and redirects their reports."""

from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.jvm.reports import read_junit
from jade_mcp.languages.jvm.runner import JvmRunner, fast_path, jvm_launch, jvm_tests, launcher

_SCRIPTS = Path(__file__).parent


class Gradle(JvmRunner):
    """Runs Gradle's `test` task."""

    name = "gradle"

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch = environments.new_scratch()
        argv, shown = launcher("gradle", selection.folder, tree, environments)
        patterns = [f"{owner or '*'}.{method}" if method else owner for owner, method in jvm_tests(selection, tree)]
        argv += ["--console=plain", "--no-daemon", "--continue", "-I", str(_SCRIPTS / "jade.init.gradle"), "test"]
        return [
            Step(
                argv,
                selection.folder,
                abridged(f"{shown} test", [f"--tests={pattern}" for pattern in patterns]),
                env={"JADE_SCRATCH": str(scratch)},
                read=lambda run: read_junit(sorted(scratch.glob("report*/*.xml")), run.locator) or Results(),
                scratch=scratch,
                feed="\n".join([*patterns, ""]).encode(),
                prepare=fast_path(selection, tree, environments),
            )
        ]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return jvm_launch(step, ["--init-script", str(_SCRIPTS / "debug.gradle"), f"-PjadeDebug={DEBUG_OPTIONS}"])
