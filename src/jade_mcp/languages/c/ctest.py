"""CMake and ctest, built in Jade's cache."""

import hashlib
import re
import shlex
from pathlib import Path

from jade_mcp.checks.model import Failure, Results, Run, Step, abridged
from jade_mcp.checks.project import Runner, Selection, Toolbox, new_scratch
from jade_mcp.checks.tree import Tree
from jade_mcp.errors import Unavailable
from jade_mcp.languages.jvm.junit import test_cases

_PLACE = re.compile(r"((?:/|\b)[^\s:][^:\n]{0,400}\.(?:c|cc|cpp|cxx|h|hpp))[:(](\d+)")


def _build_folder(folder: str, toolbox: Toolbox) -> Path:
    return toolbox.cache / "cmake" / hashlib.sha256(folder.encode("utf-8", "replace")).hexdigest()[:12]


def cmake_build(folder: str, toolbox: Toolbox) -> str:
    cmake, build = shlex.quote(toolbox.program("cmake", folder)), shlex.quote(str(_build_folder(folder, toolbox)))
    return f"{cmake} -S . -B {build} && {cmake} --build {build}"


class Ctest(Runner):
    name = "ctest"
    suffixes = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp")

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith(self.suffixes) and "test" in path.lower()

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        if selection.files and not selection.names:
            raise Unavailable("ctest does not know which file a test comes from", "Run it by name, or all tests.")
        folder, scratch = selection.folder, new_scratch(toolbox)
        report = scratch / "report.xml"
        pattern = "|".join(re.sub(r"[\\.+*?()|\[\]^$]", r"\\\g<0>", name) for name in selection.names)
        filters = ["-R", f"({pattern})"] if pattern else []
        ctest = [toolbox.program("ctest", folder), "--test-dir", str(_build_folder(folder, toolbox))]
        ctest += ["--output-on-failure", "--output-junit", str(report), *filters]
        script = f"{cmake_build(folder, toolbox)} && {shlex.join(ctest)}"
        shown = abridged("cmake --build && ctest", filters)
        return [Step(["sh", "-c", script], folder, shown, read=lambda run: _read(report, run), scratch=scratch)]


def _read(report: Path, run: Run) -> Results | None:
    if not report.exists():
        return None
    results = Results()
    for case in test_cases(report):
        results.passed += case.get("status") == "run"
        results.skipped += case.get("status") in ("notrun", "disabled")
        if case.get("status") == "fail":
            output = case.findtext("system-out") or "failed, and printed nothing"
            frames = list(_PLACE.finditer(output))
            message = output[frames[0].end() :].lstrip("):, ").partition("\n[  FAILED")[0] if frames else output[-400:]
            results.fail(Failure(message, run.locator.places((m[1], m[2]) for m in frames), case.get("name", "")))
    return results
