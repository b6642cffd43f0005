"""Cargo packages and workspaces, and the crates that a change reaches."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator

from jade_mcp.checks.discovery import Survey
from jade_mcp.checks.impact import Dependents, ImpactRule, ImpactWalk
from jade_mcp.checks.model import Plan, Run, Step
from jade_mcp.checks.project import Project, build_scripts
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.rust.cargo import Cargo, cargo_manifest
from jade_mcp.languages.rust.conditions import is_wholly_built
from jade_mcp.languages.rust.inline_tests import inline_tests
from jade_mcp.languages.rust.libtest import read_libtest
from jade_mcp.platform.paths import is_under, joined, parents, relative


def find_cargo(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with("Cargo.toml"):
        if "workspace" in cargo_manifest(folder, tree) or not any(
            _is_member(folder, above, tree) for above in parents(folder)
        ):
            manifest = joined(folder, "Cargo.toml")
            scripts = build_scripts(manifest, "cargo", "build --workspace", _cargo_check(folder, tree))
            yield Project(folder, "rust", manifest, scripts, Cargo())


def _cargo_check(folder: str, tree: Tree) -> str:
    """Every target but the benches, which often need a nightly compiler. `--lib` is an error with no library."""
    members = cargo_manifest(folder, tree).get("workspace", {}).get("members", ())
    patterns = [folder, *(joined(folder, member) for member in members)]
    crates = [crate for crate in tree.folders_with("Cargo.toml") if any(fnmatch.fnmatch(crate, p) for p in patterns)]
    has_library = any(tree.has(crate, "src/lib.rs") or "lib" in cargo_manifest(crate, tree) for crate in crates)
    return f"check --workspace{' --lib' if has_library else ''} --bins --tests --examples"


def _is_member(folder: str, above: str, tree: Tree) -> bool:
    workspace = cargo_manifest(above, tree).get("workspace")
    if workspace is None:
        return False
    path = relative(folder, above)
    if any(fnmatch.fnmatch(path, posixpath.normpath(member)) for member in workspace.get("members", ())):
        return True
    return not any(is_under(path, posixpath.normpath(left_out)) for left_out in workspace.get("exclude", ()))


class _Crates(ImpactRule):
    """A crate is compiled and tested as one, so its manifest stands for it."""

    suffixes = (".rs", "Cargo.toml")

    def owner(self, path: str, survey: Survey) -> Project | None:
        return survey.owner(path + ".rs")

    def is_selected(self, path: str, survey: Survey) -> bool:
        return path.endswith("Cargo.toml") and path in survey.tree

    def dependents(self, path: str, owner: Project, walk: ImpactWalk) -> Dependents:
        crate = walk.tree.nearest("Cargo.toml", path)
        manifest = joined(crate, "Cargo.toml")
        package = cargo_manifest(crate, walk.tree).get("package")
        if package is None or (path in walk.changed and "[workspace" in walk.tree.text(path)):
            walk.whole.update(dict.fromkeys(walk.survey.enclosing(path), f"{path} changed"))
        elif path != manifest:
            yield manifest, "holds"
        else:
            name = re.compile(rf"(?<![\w-]){re.escape(package.get('name', ''))}(?![\w-])")
            for other in walk.tree.named("Cargo.toml"):
                tables = cargo_manifest(posixpath.dirname(other), walk.tree)
                if name.search(str([value for key, value in tables.items() if "depend" in key or key == "target"])):
                    yield other, "depends on"


def _why_nothing_ran(plan: Plan, step: Step, run: Run) -> str:
    needs = re.search(r"^error: target `(\S+)` in package .* requires the features: (.+)", run.output, re.MULTILINE)
    features = ",".join(re.findall(r"`(.+?)`", needs[2])) if needs else ""
    return f'{needs[1]} needs the Cargo feature {features}. Send args=["--features={features}"].' if needs else ""


TOOLCHAIN = Toolchain(
    [find_cargo],
    _Crates(),
    inline_tests=inline_tests,
    log_readers=[read_libtest],
    checkers=r"cargo(?: \+\S+)? (?:clippy|fmt|deny|audit|check|doc)",
    missing=[r"^error: no such command: `(\S+)`", r"^error: failed to (?:get|download) `([^` ]+)"],
    why_nothing_ran=_why_nothing_ran,
    compiled_together=r"(.*/|)(?:src/(?!bin/|main\.rs).*|tests/[^/]*)\.rs",
    is_wholly_built=is_wholly_built,
)
