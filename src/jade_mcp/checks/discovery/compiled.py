"""Projects whose build tool knows how to build and test them: Go, Cargo, Maven, Gradle, sbt and CMake."""

import fnmatch
import posixpath
from collections.abc import Iterator

from jade_mcp.checks.project import Project, Script
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.c.ctest import Ctest
from jade_mcp.languages.go.runner import GoTest
from jade_mcp.languages.jvm.gradle import Gradle
from jade_mcp.languages.jvm.maven import Maven
from jade_mcp.languages.jvm.runner import wrapper
from jade_mcp.languages.rust.cargo import Cargo, cargo_manifest
from jade_mcp.languages.scala.sbt import Sbt
from jade_mcp.platform.paths import is_under, joined, relative, upwards

# The planner adds the build folder, which is in Jade's cache.
CMAKE_BUILD = "cmake --build"
_GRADLE_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_GRADLE_FILES = (*_GRADLE_SETTINGS, "build.gradle.kts", "build.gradle")


def _scripts(manifest: str, program: str, build: str, typecheck: str) -> dict[str, Script]:
    needs = "" if "/" in program else program
    return {
        "build": Script(f"{program} {build}", manifest, needs),
        "typecheck": Script(f"{program} {typecheck}", manifest, needs),
    }


def _above(folder: str, folders: list[str]) -> list[str]:
    return [up for up in upwards(folder) if up != folder and up in folders]


def _launcher(wrapper_name: str, program: str, folder: str, tree: Tree) -> str:
    if not (script := wrapper(wrapper_name, folder, tree)):
        return program
    path = posixpath.join(posixpath.dirname(relative(script, folder)) or ".", wrapper_name)
    return path if (tree.root / script).stat().st_mode & 0o100 else f"sh {path}"


def find_go(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with("go.mod"):
        manifest = joined(folder, "go.mod")
        # Given one main package, a plain `go build` leaves its binary in the folder.
        yield Project(
            folder, "go", manifest, _scripts(manifest, "go", "build -o /dev/null ./...", "vet ./..."), GoTest()
        )


def find_cargo(tree: Tree) -> Iterator[Project]:
    folders = tree.folders_with("Cargo.toml")
    for folder in folders:
        if "workspace" in cargo_manifest(folder, tree) or not any(
            _is_member(folder, above, tree) for above in _above(folder, folders)
        ):
            manifest = joined(folder, "Cargo.toml")
            scripts = _scripts(manifest, "cargo", "build --workspace", _cargo_check(folder, tree))
            yield Project(folder, "rust", manifest, scripts, Cargo())


def _cargo_check(folder: str, tree: Tree) -> str:
    """Every target but the benches, which often need a nightly compiler. `--lib` is an error with no library."""
    members = cargo_manifest(folder, tree).get("workspace", {}).get("members", ())
    patterns = [folder, *(joined(folder, member) for member in members)]
    crates = [crate for crate in tree.folders_with("Cargo.toml") if any(fnmatch.fnmatch(crate, p) for p in patterns)]
    has_library = any(tree.has(crate, "src/lib.rs") or "lib" in cargo_manifest(crate, tree) for crate in crates)
    return f"check --workspace{' --lib' * has_library} --bins --tests --examples"


def _is_member(folder: str, above: str, tree: Tree) -> bool:
    workspace = cargo_manifest(above, tree).get("workspace")
    if workspace is None:
        return False
    path = relative(folder, above)
    if any(fnmatch.fnmatch(path, posixpath.normpath(member)) for member in workspace.get("members", ())):
        return True
    return not any(is_under(path, posixpath.normpath(left_out)) for left_out in workspace.get("exclude", ()))


def find_maven(tree: Tree) -> Iterator[Project]:
    folders = tree.folders_with("pom.xml")
    for folder in folders:
        if not any("<module>" in tree.text(above, "pom.xml") for above in _above(folder, folders)):
            manifest, program = joined(folder, "pom.xml"), _launcher("mvnw", "mvn", folder, tree)
            scripts = _scripts(manifest, program, "-B -ntp compile", "-B -ntp test-compile")
            yield Project(folder, "java", manifest, scripts, Maven())


def find_gradle(tree: Tree) -> Iterator[Project]:
    with_settings = tree.folders_with(*_GRADLE_SETTINGS)
    for folder in tree.folders_with(*_GRADLE_FILES):
        if not _above(folder, with_settings) and not tree.has(folder, "pom.xml"):
            manifest = next(joined(folder, name) for name in _GRADLE_FILES if tree.has(folder, name))
            program, options = _launcher("gradlew", "gradle", folder, tree), "--console=plain --no-daemon"
            scripts = _scripts(manifest, program, f"{options} assemble", f"{options} testClasses")
            yield Project(folder, "kotlin" if tree.under(folder, ".kt") else "java", manifest, scripts, Gradle())


def find_sbt(tree: Tree) -> Iterator[Project]:
    folders = tree.folders_with("build.sbt")
    for folder in folders:
        if not _above(folder, folders):
            manifest = joined(folder, "build.sbt")
            scripts = _scripts(manifest, "sbt", "-batch compile", "-batch Test/compile")
            yield Project(folder, "scala", manifest, scripts, Sbt())


def find_cmake(tree: Tree) -> Iterator[Project]:
    folders = tree.folders_with("CMakeLists.txt")
    for folder in folders:
        if not _above(folder, folders):
            manifest = joined(folder, "CMakeLists.txt")
            script = Script(CMAKE_BUILD, manifest, "cmake")
            language = "cpp" if tree.under(folder, (".cc", ".cpp", ".cxx")) else "c"
            yield Project(folder, language, manifest, {"build": script, "typecheck": script}, Ctest())
