"""Makefile targets."""

import re
from collections.abc import Iterator

from jade_mcp.checks.model import Plan, Run, Step
from jade_mcp.checks.project import Project, Script
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.verdict import NOT_FOUND
from jade_mcp.languages.make.recipes import MAKEFILES, Make
from jade_mcp.platform.paths import joined

_RULE = re.compile(r"^([A-Za-z][\w ./-]*?) *::?(?![:=])(?! *\w+ *[:?+]?=)", re.MULTILINE)
_TARGETS = {
    "build": ("build",),
    "typecheck": ("typecheck", "type-check", "vet", "mypy"),
    "tests": ("test", "tests"),
    "lint": ("lint",),
}
_MAKE_DID_NOTHING = re.compile(
    r"^\S*make\S*: (?:[`'](.+)' is up to date|Nothing to be done for [`'](.+)')\.\s*"
    r"(?:\S*make\S*: Leaving directory .*\s*)*\Z",
    re.MULTILINE,
)
_TAIL_CHARACTERS = 1000
_THEN_NOT_FOUND = r"(?=(?s:.*)Error 127)"


def make_targets(folder: str, tree: Tree) -> list[str]:
    name = next((name for name in MAKEFILES if tree.has(folder, name)), None)
    rules = _RULE.findall(tree.text(folder, name)) if name else []
    return list(dict.fromkeys(target for rule in rules for target in rule.split() if not re.search(r"[./]", target)))


def find_make(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with(*MAKEFILES):
        manifest = joined(folder, next(name for name in MAKEFILES if tree.has(folder, name)))
        targets, wanted = make_targets(folder, tree), dict(_TARGETS)
        # Elsewhere `all` and `check` can mean anything, such as reformatting the sources.
        if _is_plain_c(folder, tree):
            wanted |= {"build": ("build", "all"), "tests": ("test", "tests", "check")}
        scripts = {
            kind: Script(f"make {target}", manifest, "make")
            for kind, names in wanted.items()
            for target in reversed(names)
            if target in targets
        }
        if scripts:
            yield Project(folder, "", manifest, scripts, covers=frozenset(scripts), plain_tests=False)


def _is_plain_c(folder: str, tree: Tree) -> bool:
    other_manifests = ("CMakeLists.txt", "go.mod", "Cargo.toml", "package.json", "pyproject.toml", "setup.py")
    return not tree.has(folder, *other_manifests) and bool(tree.under(folder, (".c", ".cc", ".cpp")))


def _why_nothing_ran(plan: Plan, step: Step, run: Run) -> str:
    """A folder called `test` or `build` satisfies the target of that name, and make exits with 0."""
    idle = _MAKE_DID_NOTHING.search(run.output[-_TAIL_CHARACTERS:])
    if not idle or step.shown != f"make {(target := idle[1] or idle[2])}":
        return ""
    # A build with nothing left to do is a good build.
    if plan.kind == "tests" or (idle[1] and (run.locator.tree.root / step.folder / target).is_dir()):
        return f"make ran nothing for {target}. Is it missing from .PHONY?"
    return ""


TOOLCHAIN = Toolchain(
    [find_make],
    dispatchers=[Make()],
    commands=lambda tree: [f"make {target}" for target in make_targets("", tree)],
    missing=[NOT_FOUND + _THEN_NOT_FOUND, r"^\S*make\S*: (\S+): (?:No such file|Command not found)" + _THEN_NOT_FOUND],
    why_nothing_ran=_why_nothing_ran,
)
