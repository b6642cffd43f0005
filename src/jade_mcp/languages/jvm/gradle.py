"""Gradle, with an init script that filters the tests and redirects their reports."""

from pathlib import Path

from jade_mcp.checks.model import Results, Step, abridged
from jade_mcp.checks.project import Selection, Toolbox, new_scratch
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.jvm.junit import read_junit
from jade_mcp.languages.jvm.runner import JvmRunner, JvmTest, jvm_tests, launcher


class Gradle(JvmRunner):
    name = "gradle"

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        scratch = new_scratch(toolbox)
        argv, shown = launcher("gradlew", "gradle", selection.folder, tree, toolbox)
        patterns = [_pattern(test) for test in jvm_tests(selection, tree)]
        argv += [
            "--console=plain",
            "--no-daemon",
            "--continue",
            "-I",
            str(Path(__file__).with_name("jade.init.gradle")),
            "test",
        ]
        return [
            Step(
                argv,
                selection.folder,
                abridged(f"{shown} test", [f"--tests={pattern}" for pattern in patterns]),
                env={"JADE_SCRATCH": str(scratch)},
                read=lambda run: read_junit(sorted(scratch.glob("report*/*.xml")), run.locator) or Results(),
                scratch=scratch,
                feed="\n".join([*patterns, ""]).encode(),
            )
        ]


def _pattern(test: JvmTest) -> str:
    return f"{test.owner or '*'}.{test.method}" if test.method else test.owner
