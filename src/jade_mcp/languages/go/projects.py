"""Go modules, and what a change to one of their packages reaches."""

import os
import posixpath
import re
from collections.abc import Iterator

from jade_mcp.checks.impact import Dependents, ImpactRule, ImpactWalk
from jade_mcp.checks.project import Project, build_scripts
from jade_mcp.checks.reports.problems import AT_LINE
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.index.patterns import Pattern
from jade_mcp.languages.go.reports import read_go_log
from jade_mcp.languages.go.runner import PLATFORM_SUFFIX, GoTest, module_path
from jade_mcp.platform.paths import joined, relative


def find_go(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with("go.mod"):
        manifest = joined(folder, "go.mod")
        # Given one main package, a plain `go build` leaves its binary in the folder.
        scripts = build_scripts(manifest, "go", f"build -o {os.devnull} ./...", "vet ./...")
        yield Project(folder, "go", manifest, scripts, GoTest())


class _Packages(ImpactRule):
    suffixes = (".go",)
    starts_programs = r"\bexec\.Command"

    def users(self, path: str, owner: Project, walk: ImpactWalk) -> Dependents:
        package = posixpath.dirname(path)
        yield from ((other, "is in the package of") for other in walk.tree.directly_in(package, "_test.go"))
        if path.endswith("_test.go") or package in walk.expanded:
            return
        walk.expanded.add(package)
        folder = walk.tree.nearest("go.mod", path)
        if module := module_path(folder, walk.tree):
            importers = walk.contents.files_matching(Pattern(f'"{joined(module, relative(package, folder))}"'))
            yield from ((other, "imports") for other in importers if other.endswith(".go"))


TOOLCHAIN = Toolchain(
    [find_go],
    _Packages(),
    log_readers=[read_go_log],
    problem_lines=[re.compile("vet: " + AT_LINE)],
    checkers=r"go (?:vet|fmt)|gofmt|gofumpt|goimports|staticcheck|govulncheck|gosec|revive",
    missing=[r"^\S+: (\S+@v\S+): (?:Get .*|module lookup disabled)"],
    conditional_file=rf"(?m)^//go:build |\A.*{PLATFORM_SUFFIX}\.go$",
    compiled_together=r"(.*/|)[^/]*\.go",
)
