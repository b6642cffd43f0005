"""Maven's Surefire. Its reports cannot be redirected, so they are read from `target`."""

import re
from xml.etree import ElementTree

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree, stem
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.jvm.reports import read_junit, written_by
from jade_mcp.languages.jvm.runner import JvmRunner, JvmTest, fast_path, jvm_launch, jvm_tests, launcher
from jade_mcp.platform.paths import is_under, parents, relative

_FOR_FAILSAFE = re.compile(r"IT[A-Z]\w*(?<!Test)(?<!Tests)|(?!Test)\w*IT(?:Case)?")
_SUREFIRE_INCLUDES = ".//plugin[artifactId='maven-surefire-plugin']//include"


def read_pom(xml: str | bytes) -> ElementTree.Element:
    """Without namespaces. A POM that does not parse is empty: Maven itself says best what is wrong with it."""
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError:
        return ElementTree.Element("project")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


class Maven(JvmRunner):
    """Runs `mvn test` in the selection's modules."""

    name = "maven"

    def is_test(self, path: str, tree: Tree) -> bool:
        """Integration tests need the packaged build, so `mvn test` leaves them out."""
        if not super().is_test(path, tree):
            return False
        poms = (read_pom(tree.text(folder, "pom.xml")) for folder in parents(path))
        includes = (include.text or "" for pom in poms for include in pom.findall(_SUREFIRE_INCLUDES))
        return not _FOR_FAILSAFE.fullmatch(stem(path)) or any(re.search(r"IT|/\*\.", each) for each in includes)

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return super().is_test(path, tree)

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        folder = selection.folder
        argv, shown = launcher("mvn", folder, tree, environments)
        modules = sorted({relative(tree.nearest("pom.xml", path), folder) for path in selection.files})
        words = ["-pl", ",".join(modules), "-am"] if modules and modules != ["."] else []
        if tests := jvm_tests(selection, tree):
            words.append("-Dtest=" + ",".join(map(_pattern, tests)))
        # A module that is built only because another needs it has none of the chosen tests.
        lenient = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"] if tests else []
        argv += ["-B", "-ntp", "-DtrimStackTrace=false", "test", *words, *lenient]
        prepare = fast_path(selection, tree, environments)
        return [Step(argv, folder, abridged(f"{shown} test", words), read=_read, prepare=prepare)]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return jvm_launch(step, ["-DforkCount=1", "-DreuseForks=true", f"-Dmaven.surefire.debug={DEBUG_OPTIONS}"])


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
