"""Packages: their scripts, their test runner, and whether their dependencies are there."""

import os
import re
from collections.abc import Iterator

from jade_mcp.checks.impact import ImpactRule
from jade_mcp.checks.model import Plan, Run, Step
from jade_mcp.checks.project import Project, Script
from jade_mcp.checks.shell_text import opening_words, shell_commands
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.ava import Ava, read_ava_log
from jade_mcp.languages.node.jest import Jest, Vitest
from jade_mcp.languages.node.mocha import Mocha
from jade_mcp.languages.node.node_test import NodeTest, TsxTest
from jade_mcp.languages.node.reports import (
    find_crashes,
    read_jest_log,
    read_mocha_log,
    read_tap_log,
    read_vitest_log,
    read_workspace_log,
)
from jade_mcp.languages.node.runner import FETCHER, SUFFIXES, NodeRunner
from jade_mcp.languages.node.scripts import (
    PackageScripts,
    has_plug_and_play,
    package_json,
    package_manager,
    package_scripts,
    package_section,
    script_text,
)
from jade_mcp.platform.paths import joined, upwards

_SCRIPTS = {
    "build": ("build", "compile"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"),
    "tests": ("test",),
    "lint": ("lint",),
}
_PACKAGES: dict[str, type[NodeRunner]] = {"vitest": Vitest, "jest": Jest, "mocha": Mocha, "ava": Ava}
_RUNNERS: tuple[type[NodeRunner], ...] = (*_PACKAGES.values(), NodeTest, TsxTest)
_WATCHES = re.compile(r"--watch(?:All)?(?![\w-]|=false)|\btsc\b[^&|;]* -w\b|\bnodemon\b|\bvitest (?:watch|dev)\b")
_WATCHES_OUTSIDE_CI = re.compile(r"\bvitest(?![^&;\n]*run\b)|react-scripts|craco|rewired|\bng test|karma")
_CHECKERS = (
    rf"{FETCHER}(?:\w*lint|xo|(?:semi|ts-)?standard|jshint|prettier|biome|flow|tsd|attw|knip|svelte-check"
    r"|\S*tsc(?= .*--noEmit)|playwright test|cypress run|karma start|(?:c8|nyc) (?:report|check-coverage))"
)
_NOT_FOUND = re.compile(
    r"""(?:Cannot find (?:module|package)|Failed to resolve import) ['"]((?:@[\w.-]+/)?\w[\w.-]*)"""
)


def find_node(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with("package.json", "tsconfig.json"):
        has_manifest = tree.has(folder, "package.json")
        if not has_manifest and any(tree.has(above, "package.json") for above in upwards(folder)):
            continue
        declared = package_scripts(folder, tree)
        runner, tests = _runner(folder, declared, tree)
        scripts = _scripts(folder, declared, tests, tree)
        is_workspace = "workspaces" in package_json(folder, tree) or tree.has(folder, "pnpm-workspace.yaml")
        language = "typescript" if tree.has(folder, "tsconfig.json") else "javascript"
        manifest = joined(folder, "package.json" if has_manifest else "tsconfig.json")
        covers = frozenset(kind for kind in scripts if is_workspace and (kind != "tests" or "test" in declared))
        plain = "test" not in declared or _only_starts(runner, script_text("test", declared))
        yield Project(folder, language, manifest, scripts, runner, covers, plain, family="javascript")


def _scripts(folder: str, declared: dict[str, str], tests: str, tree: Tree) -> dict[str, Script]:
    """`tests` names the script that starts the runner, for a package that has no `test`."""
    manager, scripts = package_manager(folder, tree), {}
    for kind, names in (_SCRIPTS | {"tests": ("test", tests)}).items():
        if name := next((name for name in names if name in declared), None):
            watches = _WATCHES.search(script_text(name, declared))
            obstacle = f"the {name} script starts a watch mode, which never ends" if watches else ""
            env = _without_ci(folder, name, tree) if kind == "tests" else {}
            scripts[kind] = Script(f"{manager} run {name}", joined(folder, "package.json"), manager, obstacle, env)
    if tree.has(folder, "tsconfig.json"):
        # With references, plain tsc checks none of the projects referred to.
        build = " -b" if '"references"' in tree.text(folder, "tsconfig.json") else ""
        check = Script(f"tsc{build} --noEmit --pretty false", joined(folder, "tsconfig.json"), "tsc")
        scripts = {"build": check, "typecheck": check} | scripts
    return scripts


def _without_ci(folder: str, name: str, tree: Tree) -> dict[str, str]:
    """Under `CI` no new snapshot is written. It stays set only where it is what keeps a runner from watching."""
    packages = (each for each in tree.folders_with("package.json") if folder in upwards(each))
    texts = [script_text(name, package_scripts(each, tree)) for each in packages]
    # A Makefile beside the package takes these variables too, and may call any of its scripts.
    if recipes := "".join(tree.text(folder, each) for each in ("GNUmakefile", "makefile", "Makefile")):
        declared = package_scripts(folder, tree)
        texts += [recipes, *(script_text(each, declared) for each in declared if each in recipes)]
    return {} if any(map(_WATCHES_OUTSIDE_CI.search, texts)) else {"CI": os.environ.get("CI", "")}


def _runner(folder: str, declared: dict[str, str], tree: Tree) -> tuple[NodeRunner | None, str]:
    """The runner, and the name of the script that starts it."""
    for name in sorted(name for name in declared if re.match(r"test\b|unit$", name)):
        text = script_text(name, declared)
        for command in shell_commands(text):
            places = () if opening_words(_CHECKERS, command.words[command.head :]) else command.program_places()
            for kind in (kind for at in places for kind in _RUNNERS if opening_words(kind.starts, command.words[at:])):
                return kind(text, folder, tree), name
    packages = _dependencies(folder, tree)
    guess = next((kind for name, kind in _PACKAGES.items() if name in packages), None)
    if guess is None and any("node:test" in tree.text(path) for path in tree.under(folder, SUFFIXES) if "test" in path):
        guess = NodeTest
    return guess("", folder, tree) if guess else None, ""


def _only_starts(runner: NodeRunner | None, script: str) -> bool:
    commands = [each for each in shell_commands(script) if not re.match(r"\w+ (?:run )?test:", " ".join(each.words))]
    if not runner or len(commands) != 1 or re.search(r"\b(?:c8|nyc) ", script):
        return False
    return commands[0].is_plain(commands[0].head) and bool(
        opening_words(runner.starts, commands[0].words[commands[0].head :])
    )


def _dependencies(folder: str, tree: Tree) -> set[str]:
    return {*package_section(folder, "dependencies", tree), *package_section(folder, "devDependencies", tree)}


def _why_nothing_ran(plan: Plan, step: Step, run: Run) -> str:
    """A package that the manifest lists, and that is not installed, is no fault of the code."""
    tree, folders = run.locator.tree, upwards(step.folder)
    if not run.status or plan.declared:
        return ""
    install = f"Run `{package_manager(step.folder, tree)} install`."
    if re.search(r"\(try running an install|running an install might help|run \"yarn install\"", run.output):
        return f"the project's dependencies are not installed. {install}"
    for name in () if has_plug_and_play(step.folder, tree) else dict.fromkeys(_NOT_FOUND.findall(run.output)):
        listing = [folder for folder in folders if name in _dependencies(folder, tree)]
        if listing and not any((tree.root / folder / "node_modules" / name).exists() for folder in folders):
            return f"{name} is not installed. {install}"
    return ""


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
    project_programs=[*_PACKAGES, "tsc", "tsx"],
    log_readers=[read_jest_log, read_vitest_log, read_mocha_log, read_ava_log, read_tap_log, read_workspace_log],
    interpreter="node",
    debugger="node",
    why_nothing_ran=_why_nothing_ran,
    dispatchers=[PackageScripts()],
    checkers="|".join([_CHECKERS, *(kind.starts for kind in _RUNNERS)]),
    problem_finders=[find_crashes],
)
