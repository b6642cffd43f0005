"""Maven's Surefire. Its reports cannot be redirected, so they are read from `target`."""

import contextlib
import functools
import re
from collections.abc import Iterable
from xml.etree import ElementTree

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree, stem
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.errors import Unavailable
from jade_mcp.languages.jvm.reports import read_junit, written_by
from jade_mcp.languages.jvm.runner import (
    JvmRunner,
    class_patterns,
    fast_path,
    jvm_launch,
    jvm_tests,
    launcher,
    split_options,
)
from jade_mcp.platform.paths import is_under, parents, relative

_BY_DEFAULT = re.compile(r"^Test|(?:Tests?|TestCase)$")
_SUREFIRE = "plugin[artifactId='maven-surefire-plugin']"


@functools.lru_cache(64)
def read_pom(xml: str | bytes) -> ElementTree.Element:
    """Without namespaces. A POM that does not parse is empty: Maven itself says best what is wrong with it."""
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError:
        return ElementTree.Element("project")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _surefire_patterns(path: str, kind: str, tree: Tree) -> list[str]:
    """Surefire's `include` or `exclude` patterns, from the nearest POM that has any. Profiles are not read."""
    for folder in parents(path):
        pom = read_pom(tree.text(folder, "pom.xml"))
        listed = [each.text or "" for each in pom.findall(f"build//{_SUREFIRE}//{kind}s/{kind}")]
        if patterns := [
            part.strip() for each in listed for part in each.split(",") if part.strip() and "${" not in part
        ]:
            return patterns
    return []


def _matches(path: str, pattern: str) -> bool:
    name = re.sub(r"\.\w+$", "", re.split(r"(?:^|/)src/\w+/\w+/", path)[-1])
    if pattern.startswith("%regex["):
        with contextlib.suppress(re.error):
            return bool(re.fullmatch(pattern[7:-1], f"{name}.class"))
        return False
    glob = re.sub(r"\.(?:java|class|kt|groovy|scala|\*)$", "", pattern).replace(".", "/").removeprefix("**/")
    regex = re.escape(glob).replace(r"\*\*/", "(?:.*/)?").replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
    return bool(re.fullmatch(f"(?:.*/)?{regex}", name))


def _excluding_profile(path: str, options: str, tree: Tree) -> str:
    """A profile that excludes the file and may be active. Only Maven can tell whether its conditions hold."""
    named = ",".join(re.findall(r"(?<!\S)(?:-P|--activate-profiles)[\s=]*(\S+)", options))
    switched = {each.lstrip("+?") for each in named.split(",")}
    for folder in parents(path):
        for profile in read_pom(tree.text(folder, "pom.xml")).findall("profiles/profile"):
            name = profile.findtext("id", "default").strip()
            activates = any((each.text or "").strip() != "false" for each in profile.findall("activation/*"))
            if name in switched or (activates and not switched & {f"!{name}", f"-{name}"}):
                listed = ",".join(each.text or "" for each in profile.findall(f"build//{_SUREFIRE}//excludes/exclude"))
                if any(_matches(path, each.strip()) for each in listed.split(",") if each.strip()):
                    return name
    return ""


def _refuse_to_widen(selection: Selection, paths: Iterable[str], tree: Tree) -> None:
    """Jade's `-Dtest` overrides the project's own, and every exclude."""
    options = " ".join([*selection.start.arguments, *selection.args, tree.text(selection.folder, ".mvn/maven.config")])
    next_step = "Run scope=all, or send the test's file as file."
    if own := re.search(r"(?<!\S)(?:-D|--define)[\s=]*test=\S+", options):
        raise Unavailable(f"Maven is already given `{own[0]}`, which Jade would override, so no test ran", next_step)
    for path in paths:
        if profile := _excluding_profile(path, options, tree):
            raise Unavailable(f"Maven's profile {profile} excludes {path} and may be active, so no test ran", next_step)


class Maven(JvmRunner):
    """Runs `mvn test` in the selection's modules."""

    name = "maven"
    starts = (
        r"(?:sh )?(?:\S*/)?mvnw?(?= (?:\S+ )*(?:test|verify|install|package)(?: |$))(?!.* -DskipTests(?:=true)?(?: |$))"
    )

    def is_test(self, path: str, tree: Tree) -> bool:
        """As Surefire decides it. Naming a class to Surefire overrides its patterns, so Jade has to apply them."""
        if not path.endswith(self.suffixes) or not re.search(r"(?:^|/)src/\w*[tT]est", path):
            return False
        includes = _surefire_patterns(path, "include", tree)
        # A Kotlin or Scala file need not be called after its class.
        by_default = super().is_test(path, tree) and (not path.endswith(".java") or _BY_DEFAULT.search(stem(path)))
        included = any(_matches(path, each) for each in includes) if includes else by_default
        return bool(included) and not any(_matches(path, each) for each in _surefire_patterns(path, "exclude", tree))

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return super().is_test(path, tree) or self.is_test(path, tree)

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        folder = selection.folder
        argv, shown = launcher("mvn", selection, tree, environments)
        words, _ = split_options(
            selection, r"-(?:P|D|f|s|T|pl|gs)|--(?:file|settings|projects|activate-profiles|threads)"
        )
        modules = sorted({relative(tree.nearest("pom.xml", path), folder) for path in selection.files})
        if modules and modules != ["."] and not {"-pl", "--projects", "-f", "--file"} & set(words):
            words += ["-pl", ",".join(modules), "-am"]
        if tests := jvm_tests(selection, tree):
            if not (selection.named and selection.files):
                everywhere = (path for path in tree.under(folder) if self.is_test(path, tree))
                _refuse_to_widen(selection, selection.files or everywhere, tree)
            patterns = [
                f"{each}#{method}" if method else each for owner, method in tests for each in class_patterns(owner)
            ]
            if not selection.files:
                others = (
                    path
                    for path in tree.under(folder)
                    if self.could_be_test(path, tree) and not self.is_test(path, tree)
                )
                patterns += [f"!{stem(path)}" for path in others if all(stem(path) not in test.owner for test in tests)]
            words.append("-Dtest=" + ",".join(patterns))
        # A module that is built only because another needs it has none of the chosen tests.
        lenient = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"] if tests else []
        argv += ["-B", "-ntp", "-DtrimStackTrace=false", "test", *words, *lenient]
        prepare = fast_path(selection, tree, environments)
        return [Step(argv, folder, abridged(f"{shown} test", words), read=_read, prepare=prepare)]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        return jvm_launch(step, ["-DforkCount=1", "-DreuseForks=true", f"-Dmaven.surefire.debug={DEBUG_OPTIONS}"])


def _read(run: Run) -> Results | None:
    tree = run.locator.tree
    modules = [folder for folder in tree.folders_with("pom.xml") if is_under(folder, run.locator.folder)]
    reports = (path for module in modules for path in (tree.root / module).glob("target/surefire-reports/TEST-*.xml"))
    results = read_junit(written_by(run, reports), run.locator)
    return Results() if results is None and "Tests run: " not in run.output else results
