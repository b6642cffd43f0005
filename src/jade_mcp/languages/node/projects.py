"""package.json: its scripts, its package manager and its test runner."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from jade_mcp.checks.project import Project, Script
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.ava import Ava
from jade_mcp.languages.node.jest import Jest
from jade_mcp.languages.node.mocha import Mocha
from jade_mcp.languages.node.node_test import NodeTest, TsxTest
from jade_mcp.languages.node.runner import SUFFIXES, NodeRunner, package_json
from jade_mcp.languages.node.vitest import Vitest
from jade_mcp.platform.paths import joined, upwards

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SCRIPTS = {
    "build": ("build", "compile"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"),
    "tests": ("test",),
    "lint": ("lint",),
}
_RUNNERS: dict[str, type[NodeRunner]] = {"vitest": Vitest, "jest": Jest, "mocha": Mocha, "ava": Ava}
_WATCHES = re.compile(r"--watch(?:All)?(?![\w-]|=false)|\btsc\b[^&|;]* -w\b|\bnodemon\b|\bvitest (?:watch|dev)\b")
_COMPILES = re.compile(
    r"(?!.*--noEmit)(?:\w+=\S* |npx |cross-env )*"
    r"(?:tsc|tsup|tsdown|tshy|babel|swc|rollup|esbuild|webpack|unbuild|vite build|node \S*build\S*)(?: |$)"
)
_CALLS_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
_SCRIPT_NESTING = 4


def package_manager(folder: str, tree: Tree) -> str:
    for above in upwards(folder):
        declared = str(package_json(above, tree).get("packageManager", "")).partition("@")[0]
        if declared in ("npm", "pnpm", "yarn", "bun"):
            return declared
        if tree.has(above, "package-lock.json"):
            return "npm"
        if locked := next((manager for name, manager in _LOCK_FILES.items() if tree.has(above, name)), None):
            return locked
    return "npm"


def package_scripts(folder: str, tree: Tree) -> dict[str, str]:
    scripts = _section(package_json(folder, tree), "scripts")
    return {name: run for name, run in scripts.items() if isinstance(run, str) and "no test specified" not in run}


def find_node(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with("package.json", "tsconfig.json"):
        has_manifest = tree.has(folder, "package.json")
        if not has_manifest and any(tree.has(above, "package.json") for above in upwards(folder)):
            continue
        declared = package_scripts(folder, tree)
        scripts = _scripts(folder, declared, tree)
        is_workspace = "workspaces" in package_json(folder, tree) or tree.has(folder, "pnpm-workspace.yaml")
        runner, plain = _runner(folder, declared, tree)
        yield Project(
            folder,
            "typescript" if tree.has(folder, "tsconfig.json") else "javascript",
            joined(folder, "package.json" if has_manifest else "tsconfig.json"),
            scripts,
            runner,
            frozenset(scripts if is_workspace else ()),
            plain,
        )


def _section(manifest: dict[str, Any], name: str) -> dict[str, Any]:
    section = manifest.get(name)
    return section if isinstance(section, dict) else {}


def _scripts(folder: str, declared: dict[str, str], tree: Tree) -> dict[str, Script]:
    manager, scripts = package_manager(folder, tree), {}
    for kind, names in _SCRIPTS.items():
        if name := next((name for name in names if name in declared), None):
            watches = any(_WATCHES.search(command) for command in _commands(declared[name], declared))
            obstacle = f"the {name} script starts a watch mode, which never ends" if watches else ""
            scripts[kind] = Script(f"{manager} run {name}", joined(folder, "package.json"), manager, obstacle)
    if tree.has(folder, "tsconfig.json"):
        # With references, plain tsc checks none of the projects referred to.
        build = " -b" if '"references"' in tree.text(folder, "tsconfig.json") else ""
        check = Script(f"tsc{build} --noEmit --pretty false", joined(folder, "tsconfig.json"), "tsc")
        scripts = {"build": check, "typecheck": check} | scripts
    return scripts


def _commands(script: str, declared: dict[str, str], depth: int = 0) -> Iterator[str]:
    """The simple commands that a script comes down to, following its calls of other scripts."""
    for command in re.findall(r"""(?:"[^"]*"|'[^']*'|[^&|;])+""", script):
        called = _CALLS_SCRIPT.fullmatch(command.strip())
        if called and called[1] in declared and depth < _SCRIPT_NESTING:
            yield from _commands(declared[called[1]], declared, depth + 1)
        else:
            yield command.strip()


def _runner(folder: str, declared: dict[str, str], tree: Tree) -> tuple[NodeRunner | None, bool]:
    """The runner, and whether the test script does nothing but start it."""
    for name in sorted(name for name in declared if re.match(r"test\b|unit$", name)):
        commands = list(_commands(declared[name], declared))
        for at, command in enumerate(commands):
            if started := _started_by(command):
                before = [*_commands(declared.get(f"pre{name}", ""), declared), *commands[:at]]
                started[0].builds = [step for step in before if _COMPILES.match(step) and not _WATCHES.search(step)]
                alone = len(commands) == 1 and not {"pretest", "posttest"} & declared.keys()
                return started[0], "test" not in declared or (name == "test" and alone and started[1])
    manifest = package_json(folder, tree)
    packages = _section(manifest, "devDependencies") | _section(manifest, "dependencies")
    runner = next((kind() for name, kind in _RUNNERS.items() if name in packages), None)
    if runner is None and any(
        "node:test" in tree.text(path) for path in tree.under(folder, SUFFIXES) if "test" in path
    ):
        runner = NodeTest()
    return runner, "test" not in declared


def _started_by(command: str) -> tuple[NodeRunner, bool] | None:
    """The runner that a command starts, and whether Jade can repeat the command exactly."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    for at, word in enumerate(words):
        program = posixpath.basename(word).removesuffix(".js").lstrip("_")
        kind = {"node": NodeTest, "tsx": TsxTest}.get(program) if "--test" in words else _RUNNERS.get(program)
        if kind is None:
            continue
        before = [word for word in words[:at] if word not in ("npx", "cross-env")]
        env = dict(word.split("=", 1) for word in before if _VARIABLE.fullmatch(word))
        if "node" in before and (flags := [word for word in before[before.index("node") :] if word.startswith("--")]):
            env["NODE_OPTIONS"] = " ".join(flags)
        exact = all(map(_VARIABLE.fullmatch, before)) and not re.search(r"[$`<>]", command)
        return kind(words[at + 1 :], env), exact
    return None
