"""package.json: its scripts, its package manager and its test runner."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from jade_mcp.checks.impact import ImpactRule
from jade_mcp.checks.project import Project, Script
from jade_mcp.checks.surroundings import split_variables
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.ava import Ava, read_ava_log
from jade_mcp.languages.node.jest import Jest, Vitest
from jade_mcp.languages.node.mocha import Mocha
from jade_mcp.languages.node.node_test import NodeTest, TsxTest
from jade_mcp.languages.node.reports import find_crashes, read_jest_log, read_mocha_log, read_tap_log, read_vitest_log
from jade_mcp.languages.node.runner import SUFFIXES, NodeRunner, package_json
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
_CALLS_SCRIPT = re.compile(r"(|[^|&]* )(?:npm|pnpm|yarn|bun)(?: run)?(?: -s| --silent)? ([\w:.-]+)(?: -s| --silent)?")
_ONLY_CHECKS = re.compile(
    r"(?:npx )?(?:\w*lint|xo|(?:semi|ts-)?standard|jshint|prettier|biome|flow|tsd|attw|knip|echo|\S*tsc .*--noEmit)\b"
)
_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<!&)&(?!&)|[^&;])+""")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s|&<>])+|\S""")
# These start other scripts and add nothing to them.
_DELEGATES = re.compile(r"(?:npm-run-all|run-[sp]|concurrently|turbo|lerna|nx|npm|pnpm|yarn|bun) ")
# Another folder would misplace the selected files, and only the package manager sets its own variables.
_UNREPEATABLE = re.compile(rf"\b(?:cd|pushd) |\$\{{?npm_|{_WATCHES.pattern}")
# A coverage tool only measures, and its threshold would fail any part of the suite.
_ADDS_NOTHING = re.compile(r"(?:npx )?(?:\b(?:c8|nyc) (?:(?:-r|--reporter) \S+ |-\S+ )*)?$")
_MORE_THAN_A_START = re.compile(r"[$`<>|&]|\b(?:c8|nyc) ")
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
        language = "typescript" if tree.has(folder, "tsconfig.json") else "javascript"
        manifest = joined(folder, "package.json" if has_manifest else "tsconfig.json")
        covers = frozenset(scripts if is_workspace else ())
        yield Project(folder, language, manifest, scripts, runner, covers, plain, family="javascript")


def _section(manifest: dict[str, Any], name: str) -> dict[str, Any]:
    section = manifest.get(name)
    return section if isinstance(section, dict) else {}


def _scripts(folder: str, declared: dict[str, str], tree: Tree) -> dict[str, Script]:
    manager, scripts = package_manager(folder, tree), {}
    for kind, names in _SCRIPTS.items():
        if name := next((name for name in names if name in declared), None):
            body = "\n".join(_commands(declared[name], declared))
            obstacle = f"the {name} script starts a watch mode, which never ends" if _WATCHES.search(body) else ""
            scripts[kind] = Script(f"{manager} run {name}", joined(folder, "package.json"), manager, obstacle, body)
    if tree.has(folder, "tsconfig.json"):
        # With references, plain tsc checks none of the projects referred to.
        build = " -b" if '"references"' in tree.text(folder, "tsconfig.json") else ""
        check = Script(f"tsc{build} --noEmit --pretty false", joined(folder, "tsconfig.json"), "tsc")
        scripts = {"build": check, "typecheck": check} | scripts
    return scripts


def _commands(script: str, declared: dict[str, str], depth: int = 0) -> Iterator[str]:
    """The commands that a script comes down to. A call of another script passes its wrapper on to each."""
    for command in _COMMAND.findall(script):
        called = _CALLS_SCRIPT.fullmatch(command.strip())
        if called and called[2] in declared and depth < _SCRIPT_NESTING:
            inner = f"{declared.get('pre' + called[2], '')};{declared[called[2]]}"
            yield from (called[1] + each for each in _commands(inner, declared, depth + 1))
        elif command.strip():
            yield command.strip()


def _runner(folder: str, declared: dict[str, str], tree: Tree) -> tuple[NodeRunner | None, bool]:
    """The runner, and whether the test script does nothing but start it."""
    script = "\n".join(_commands(declared.get("test", ""), declared))
    only_delegates = all(_DELEGATES.match(line) or _ONLY_CHECKS.match(line) for line in script.splitlines())
    for name in sorted(name for name in declared if re.match(r"test\b|unit$", name)):
        commands = list(_commands(f"{declared.get('pre' + name, '')};{declared[name]}", declared))
        for at, command in enumerate(commands):
            if started := _started_by(command, [each for each in commands[:at] if not _ONLY_CHECKS.match(each)]):
                if name != "test" and not only_delegates:
                    started.opaque_script = script
                alone = len(commands) == 1 and "posttest" not in declared and not _MORE_THAN_A_START.search(command)
                return started, not script or (name == "test" and alone and not started.wrapper)
    manifest = package_json(folder, tree)
    packages = _section(manifest, "devDependencies") | _section(manifest, "dependencies")
    runner = next((kind() for name, kind in _RUNNERS.items() if name in packages), None)
    if runner is None and any(
        "node:test" in tree.text(path) for path in tree.under(folder, SUFFIXES) if "test" in path
    ):
        runner = NodeTest()
    if runner and not only_delegates:
        runner.opaque_script = script
    return runner, not script


def _started_by(command: str, earlier: list[str]) -> NodeRunner | None:
    """The runner that a command starts, with all that the script puts before it."""
    variables, rest = split_variables(command)
    for word in () if _ONLY_CHECKS.match(rest) else _WORD.finditer(rest):
        program = posixpath.basename(word[0]).removesuffix(".js").lstrip("_")
        following = _WORD.findall(re.sub(r" \d>", " >", rest[word.end() :]))
        words = list(takewhile(lambda each: each not in "|&<>", following))
        kind = {"node": NodeTest, "tsx": TsxTest}.get(program) if "--test" in words else _RUNNERS.get(program)
        if kind is None:
            continue
        try:
            runner = kind(shlex.split(" ".join(words)), word[0])
        except ValueError:
            return None
        wrapper = _ADDS_NOTHING.sub("", rest[: word.start()])
        if wrapper or not all(map(_COMPILES.match, earlier)):
            runner.wrapper = " && ".join([*earlier, command.removesuffix(rest) + wrapper]).strip()
        else:
            runner.env, runner.builds = variables, [step for step in earlier if not _WATCHES.search(step)]
        if re.search(r"[$`]", " ".join(words)) or _UNREPEATABLE.search(runner.wrapper):
            runner.opaque_script = " && ".join([*earlier, command])
        return runner
    return None


class _Imports(ImpactRule):
    suffixes = SUFFIXES
    folder_stems = ("index",)
    starts_programs = r"\b(child_process|execa)\b"
    loads_by_name = r"\b(import|require)\([^'\")]|import\.meta\.glob"

    def in_settings(self, word: str) -> str:
        """The runners name a file by its path. A bare word there is a setting, such as `timeout`."""
        return rf"/{word}|(?<![\w-]){word}\.[cm]?[jt]sx?"


TOOLCHAIN = Toolchain(
    [find_node],
    _Imports(),
    commands=lambda tree: [f"{package_manager('', tree)} run {name}" for name in package_scripts("", tree)],
    unattended={"COREPACK_ENABLE_DOWNLOAD_PROMPT": "0", "npm_config_update_notifier": "false"},
    project_programs=[*_RUNNERS, "tsc", "tsx"],
    log_readers=[read_jest_log, read_vitest_log, read_mocha_log, read_ava_log, read_tap_log],
    problem_finders=[find_crashes],
)
