"""Maven and Gradle builds, and what a change to a class reaches."""

from collections.abc import Iterator

from jade_mcp.checks.impact import ByName
from jade_mcp.checks.project import Project, build_scripts
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.jvm.gradle import Gradle
from jade_mcp.languages.jvm.maven import Maven, read_pom
from jade_mcp.languages.jvm.reports import PROBLEM_LINES, read_gradle_log, read_maven_log
from jade_mcp.languages.jvm.runner import SUFFIXES, build_tool
from jade_mcp.platform.paths import joined, parents

_GRADLE_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_GRADLE_FILES = (*_GRADLE_SETTINGS, "build.gradle.kts", "build.gradle")


def find_maven(tree: Tree) -> Iterator[Project]:
    folders = tree.folders_with("pom.xml")
    with_modules = {folder for folder in folders if read_pom(tree.text(folder, "pom.xml")).findall(".//modules/module")}
    for folder in folders:
        if with_modules.isdisjoint(parents(folder)):
            manifest, program = joined(folder, "pom.xml"), build_tool("mvn", folder, tree)
            scripts = build_scripts(manifest, program, "-B -ntp compile", "-B -ntp test-compile")
            yield Project(folder, "java", manifest, scripts, Maven())


def find_gradle(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with(*_GRADLE_FILES):
        if not any(tree.has(above, *_GRADLE_SETTINGS) for above in parents(folder)) and not tree.has(folder, "pom.xml"):
            manifest = next(joined(folder, name) for name in _GRADLE_FILES if tree.has(folder, name))
            program, options = build_tool("gradle", folder, tree), "--console=plain --no-daemon"
            scripts = build_scripts(manifest, program, f"{options} assemble", f"{options} testClasses")
            yield Project(folder, "kotlin" if tree.under(folder, ".kt") else "java", manifest, scripts, Gradle())


class _Classes(ByName):
    suffixes = SUFFIXES
    starts_programs = r"\b(SpringBootTest|QuarkusTest|ProcessBuilder)\b"
    loads_by_name = r"\bServiceLoader\b|Class\.forName"


TOOLCHAIN = Toolchain(
    [find_maven, find_gradle],
    _Classes(),
    log_readers=[read_maven_log, read_gradle_log],
    problem_lines=PROBLEM_LINES,
    compiled_together=r"(.*/|)src/(?:main|test)/.*\.(?:java|kt)",
)
