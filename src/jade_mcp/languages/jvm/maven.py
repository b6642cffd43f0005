"""Maven's Surefire. Its reports cannot be redirected, so they are read from `target`."""

import posixpath
import re

from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.project import Selection, Toolbox
from jade_mcp.checks.tree import Tree, stem
from jade_mcp.languages.jvm.junit import read_junit, written_by
from jade_mcp.languages.jvm.runner import JvmRunner, JvmTest, jvm_tests, launcher
from jade_mcp.platform.paths import is_under, relative, upwards

_FOR_FAILSAFE = re.compile(r"IT[A-Z]\w*(?<!Test)(?<!Tests)|(?!Test)\w*IT(?:Case)?")
_SUREFIRE_TAKES_THEM = re.compile(r"maven-surefire-plugin(?:(?!</plugin>).)*<include>[^<]*(?:IT|/\*\.)", re.DOTALL)


class Maven(JvmRunner):
    name = "maven"

    def is_test(self, path: str, tree: Tree) -> bool:
        """Integration tests need the packaged build, so `mvn test` leaves them out."""
        if not super().is_test(path, tree):
            return False
        poms = (tree.text(folder, "pom.xml") for folder in upwards(_module(path, tree)))
        return not _FOR_FAILSAFE.fullmatch(stem(path)) or any(map(_SUREFIRE_TAKES_THEM.search, poms))

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return super().is_test(path, tree)

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        folder = selection.folder
        argv, shown = launcher("mvnw", "mvn", folder, tree, toolbox)
        modules = sorted({relative(_module(path, tree), folder) for path in selection.files})
        words = ["-pl", ",".join(modules), "-am"] if modules and modules != ["."] else []
        if tests := jvm_tests(selection, tree):
            words.append("-Dtest=" + ",".join(map(_pattern, tests)))
        # A module that is built only because another needs it has none of the chosen tests.
        lenient = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"] if tests else []
        argv += ["-B", "-ntp", "-DtrimStackTrace=false", "test", *words, *lenient]
        return [Step(argv, folder, abridged(f"{shown} test", words), read=_read)]


def _module(path: str, tree: Tree) -> str:
    return next((folder for folder in upwards(posixpath.dirname(path)) if tree.has(folder, "pom.xml")), "")


def _pattern(test: JvmTest) -> str:
    owner = test.owner or "*"
    # The second form reaches nested classes.
    return f"{owner}#{test.method}" if test.method else f"{owner},{owner}$*"


def _read(run: Run) -> Results | None:
    tree = run.locator.tree
    modules = [folder for folder in tree.folders_with("pom.xml") if is_under(folder, run.locator.folder)]
    reports = (path for module in modules for path in (tree.root / module).glob("target/surefire-reports/TEST-*.xml"))
    results = read_junit(written_by(run, reports), run.locator)
    return Results() if results is None and "Tests run: " not in run.output else results
