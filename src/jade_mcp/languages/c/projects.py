"""CMake and ctest, built in Jade's cache."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.impact import Dependents, ImpactRule, ImpactWalk
from jade_mcp.checks.model import Failure, Results, Run, Step, abridged
from jade_mcp.checks.places import Locator
from jade_mcp.checks.project import Project, Runner, Script, Selection
from jade_mcp.checks.reports.problems import DRIVE, PATH
from jade_mcp.checks.reports.summaries import find_all
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.errors import Unavailable
from jade_mcp.languages.jvm.reports import test_cases
from jade_mcp.platform.paths import joined
from jade_mcp.platform.process import shell_command
from jade_mcp.platform.shell import quote, quote_all

_PLACE = re.compile(f"({DRIVE}" + r"(?:[/\\]|\b)[^\s:][^:\n]{0,400}\.(?:c|cc|cpp|cxx|h|hpp))[:(](\d+)")
_CMAKE_ERROR = re.compile(r"^CMake Error at " + PATH + r":(\d+) .*\n(.*)\n?(.*)", re.MULTILINE)


def _build_folder(folder: str, environments: Environments) -> Path:
    return environments.cache / "cmake" / hashlib.sha256(folder.encode("utf-8", "replace")).hexdigest()[:12]


def _build_command(folder: str, environments: Environments) -> str:
    cmake = quote(environments.program("cmake", folder))
    build = quote(str(_build_folder(folder, environments)))
    return f"{cmake} -S . -B {build} && {cmake} --build {build}"


def _build_step(step: Step, tree: Tree, environments: Environments) -> Step:
    return replace(step, argv=shell_command(_build_command(step.folder, environments)))


def find_cmake(tree: Tree) -> Iterator[Project]:
    for folder in tree.outermost("CMakeLists.txt"):
        manifest = joined(folder, "CMakeLists.txt")
        script = Script("cmake --build", manifest, complete=_build_step)
        language = "cpp" if tree.under(folder, (".cc", ".cpp", ".cxx")) else "c"
        yield Project(folder, language, manifest, {"build": script, "typecheck": script}, Ctest())


class Ctest(Runner):
    """Builds with CMake, then runs ctest, which selects only by name."""

    name = "ctest"
    starts = r"(?:\S*/)?ctest"
    nests = False
    suffixes = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp")

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith(self.suffixes) and "test" in path.lower()

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        if selection.files and not selection.names:
            raise Unavailable("ctest does not know which file a test comes from", "Run it by name, or all tests.")
        folder, scratch = selection.folder, environments.new_scratch()
        report = scratch / "report.xml"
        pattern = "|".join(re.sub(r"[\\.+*?()|\[\]^$]", r"\\\g<0>", name) for name in selection.names)
        filters = ["-R", f"({pattern})"] if pattern else []
        words = [*selection.start.arguments, *filters, *selection.args]
        ctest = [environments.program("ctest", folder, selection.start.env), *words]
        script, shown = (
            quote_all([*ctest, "--output-on-failure", "--output-junit", str(report)]),
            abridged("ctest", words),
        )
        # A project's own command has built the tests by now.
        if not selection.start.program:
            build = quote(str(_build_folder(folder, environments)))
            script, shown = (
                f"{_build_command(folder, environments)} && {script} --test-dir {build}",
                f"cmake --build && {shown}",
            )
        return [Step(shell_command(script), folder, shown, read=lambda run: _read(report, run), scratch=scratch)]


def _read(report: Path, run: Run) -> Results | None:
    if not report.exists():
        return None
    results = Results()
    for case in test_cases(report):
        if case.get("status") != "fail":
            (results.passes if case.get("status") == "run" else results.skips)("", case.get("name", ""))
        else:
            output = case.findtext("system-out") or "failed, and printed nothing"
            frames = list(_PLACE.finditer(output))
            message = output[frames[0].end() :].lstrip("):, ").partition("\n[  FAILED")[0] if frames else output[-400:]
            results.fail(Failure(message, run.locator.places((m[1], m[2]) for m in frames), case.get("name", "")))
    return results


def _read_log(output: str, locator: Locator) -> Results | None:
    summary = re.search(r"^\d+% tests passed, (\d+) tests failed out of (\d+)", output, re.MULTILINE)
    if not summary:
        return Results() if "No tests were found!!!" in output else None
    skipped = len(find_all(r"^\s+\d+ - .* \(Skipped\)$", output))
    return Results(int(summary[2]) - int(summary[1]) - skipped, int(summary[1]), skipped)


def _cmake_errors(output: str, locator: Locator) -> Iterator[Failure]:
    for path, line, *message in _CMAKE_ERROR.findall(output):
        if places := locator.places([(path, line)]):
            yield Failure(" ".join(part.strip() for part in message), places)


class _WholeSuite(ImpactRule):
    suffixes = Ctest.suffixes

    def dependents(self, path: str, owner: Project, walk: ImpactWalk) -> Dependents:
        if not owner.runner:
            return super().dependents(path, owner, walk)
        walk.whole.setdefault(owner, f"{path} changed, and ctest does not know its tests' sources")
        return ()


TOOLCHAIN = Toolchain([find_cmake], _WholeSuite(), log_readers=[_read_log], problem_finders=[_cmake_errors])
