"""go test, and builds for a debugger. Go runs packages, so a file is scoped by the names of the tests in it."""

import os
import posixpath
import re
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.languages.go.reports import GoEvents, read_go_log
from jade_mcp.platform.paths import relative

_TEST = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)


def module_path(folder: str, tree: Tree) -> str:
    declared = re.search(r'^module\s+"?([^\s"]+)', tree.text(folder, "go.mod"), re.MULTILINE)
    return declared[1] if declared else ""


def _literal(name: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name.replace(" ", "_"))


class GoTest(Runner):
    """Runs `go test -json` on the selection's packages."""

    name = "go"
    suffixes = (".go",)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith("_test.go") and "/testdata/" not in f"/{path}"

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        folder = selection.folder
        packages = sorted({posixpath.dirname(path) for path in selection.files})
        arguments = [f"./{relative(package, folder)}".removesuffix("/.") for package in packages] or ["./..."]
        shown = abridged("go test", arguments)
        if pattern := self._pattern(selection, packages, tree):
            arguments += ["-run", pattern]
            shown = (
                abridged(f"{shown} -run", [pattern]) if selection.names else abridged("go test", selection.arguments)
            )
        events = GoEvents(min((name.count("/") for name in selection.names), default=0))
        argv = [environments.program("go", folder), "test", "-json", "-count=1", *arguments]
        module = module_path(folder, tree)
        return [Step(argv, folder, shown, read=lambda run: events.results(run.locator, module), decoder=events)]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        packages = {posixpath.dirname(path) for path in selection.files}
        if len(packages) != 1:
            raise BadArgument("a debugger follows the tests of one Go package", "Send one file.")
        package = packages.pop()
        command = [build_with_symbols(bench, tree.root / package, tests=True), "-test.v"]
        if pattern := self._pattern(selection, [package], tree):
            command.append(f"-test.run={pattern}")

        # The binary prints a plain log, which lacks the package's last line that `go test` would add.
        def read(run: Run) -> Results | None:
            closing = "FAIL" if run.status else "ok  "
            return read_go_log(f"{run.output}\n{closing}\tpackage\n", run.locator.within(package)) or Results()

        return DebugLaunch("go", command, tree.root / package, read=read)

    def _pattern(self, selection: Selection, packages: list[str], tree: Tree) -> str:
        in_packages = {path for package in packages for path in tree.directly_in(package, "_test.go")}
        if not selection.names and in_packages <= set(selection.files):
            return ""
        known = [name for path in selection.files for name in _TEST.findall(tree.text(path)) if name != "TestMain"]
        if not selection.names:
            if not known:
                raise Unavailable(f"{selection.files[0]} declares no test", "Name its folder to run the package.")
            return f"^({'|'.join(known)})$"
        patterns = []
        for name in selection.names:
            test, *subtests = name.split("/")
            matching = [test] if test in known else [other for other in known if test in other] or [test]
            top = _literal(matching[0]) if len(matching) == 1 else f"({'|'.join(matching)})"
            patterns.append("/".join(f"^{part}$" for part in (top, *map(_literal, subtests))))
        return "|".join(patterns)


def build_with_symbols(bench: Workbench, source: Path, tests: bool) -> str:
    """Only the module's own code is unoptimised, which spares rebuilding the standard library."""
    binary, module = bench.binary(), bench.nearest("go.mod", source)
    package = source if source.is_dir() else source.parent
    # A file with a build constraint, such as `ignore`, is a program of its own.
    alone = source.is_file() and (not module or re.search(rb"(?m)^//go:build ignore", source.read_bytes()))
    words = ["-gcflags=-N -l", str(source)] if alone else ["-gcflags=./...=-N -l", str(package)]
    action = ["test", "-c", "-vet=off"] if tests else ["build"]
    bench.build([bench.tool("go"), *action, "-o", binary, *words], module or package)
    if not os.access(binary, os.X_OK):
        raise BadArgument(f"{package.name} has no tests" if tests else f"{package.name} is not package main")
    return binary
