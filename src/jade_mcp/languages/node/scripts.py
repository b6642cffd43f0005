"""package.json's scripts, and the programs that run them."""

import fnmatch
import json
import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Any

from jade_mcp.checks.discovery import Survey
from jade_mcp.checks.project import CalledScript, Dispatcher, Project, Start
from jade_mcp.checks.tree import Tree
from jade_mcp.platform.paths import is_under, joined, relative, upwards
from jade_mcp.platform.process import shell_command

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_RUNS_SEVERAL = ("npm-run-all", "run-s", "run-p", "concurrently")
_RUNS_PACKAGES = re.compile(
    r"turbo|lerna|nx|-r|-ws?|-F|--(?:recursive|filter|workspaces?)(?:=.*)?|workspaces?|recursive"
)
_MOVES = ("--prefix", "-C", "--dir", "--cwd")
_TAKES_A_VALUE = (*_MOVES, "--loglevel", "--reporter")
_FILTERS = ("--filter", "-F", "--workspace", "workspace", "--scope", "--include", "--ignore", "--exclude")
_NX_FILTERS = ("-p", "--projects")
_CHECKS = re.compile("test|spec|unit|lint|check|cover")
_SAYS_RUN = ("run", "run-script", "run-many", "workspaces", "foreach", "recursive")
_BUILT_IN = ("install", "ci", "add", "exec", "dlx", "publish", "pack", "version")


def package_json(folder: str, tree: Tree) -> dict[str, Any]:
    try:
        manifest = json.loads(tree.text(folder, "package.json"))
    except ValueError:
        return {}
    return manifest if isinstance(manifest, dict) else {}


def package_section(folder: str, name: str, tree: Tree) -> dict[str, Any]:
    section = package_json(folder, tree).get(name)
    return section if isinstance(section, dict) else {}


def package_scripts(folder: str, tree: Tree) -> dict[str, str]:
    scripts = package_section(folder, "scripts", tree)
    return {name: run for name, run in scripts.items() if isinstance(run, str) and "no test specified" not in run}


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


def has_plug_and_play(folder: str, tree: Tree) -> bool:
    """Whether Yarn keeps the packages in archives, where only a program that it starts can find them."""
    return any((tree.root / above / ".pnp.cjs").exists() for above in upwards(folder))


def script_text(name: str, declared: dict[str, str]) -> str:
    """A script with all those that it may call, to search in."""
    names = [name] if name in declared else []
    for each in names:
        words = [f"pre{each}", f"post{each}"]
        if re.search(rf"\b{PackageScripts.starts} ", declared[each]):
            words += re.findall(r"[\w:.*-]+", declared[each].replace("npm:", ""))
        names += [other for other in declared if other not in names and any(fnmatch.fnmatch(other, w) for w in words)]
    return "\n".join(declared[each] for each in names)


class PackageScripts(Dispatcher):
    """Runs scripts as a package manager does. Of a whole workspace it runs only the package that holds the tests."""

    starts = rf"(?:npx )?(?:npm|pnpm|yarn|bun|turbo|lerna|nx|{'|'.join(_RUNS_SEVERAL)})"

    def scripts(self, start: Start, project: Project, survey: Survey) -> list[CalledScript]:
        tree, program = survey.tree, start.program[-1]
        folder = tree.nearest("package.json", joined(start.folder, "package.json"))
        if program in _RUNS_SEVERAL:
            wanted = [re.sub(r"^(?:npm|pnpm|yarn)(?::| run | )", "", w) for w in start.arguments if w[:1] != "-"]
            names = [name for each in wanted for name in fnmatch.filter(package_scripts(folder, tree), each)]
            return [script for name in names for script in _with_hooks(name, (), folder, start, tree)]
        words, name = list(start.arguments), ""
        while words and not name:
            word = words.pop(0)
            if word in (*_TAKES_A_VALUE, *_FILTERS) or (program, word) == ("npm", "-w"):
                value = words.pop(0) if words else ""
                folder = joined(start.folder, value) if word in _MOVES else folder
            elif word not in _SAYS_RUN:
                name = word.removeprefix("--target=") if not re.match(r"-(?!-target=)", word) else ""
        name = "test" if name == "t" else name
        if name in _BUILT_IN or (program == "bun" and "run" not in start.arguments):
            return []
        if not any(map(_RUNS_PACKAGES.fullmatch, [program, *_before_dashes(start.arguments)])):
            given = words[words.index("--") + 1 :] if "--" in words else [] if program == "npm" else words
            return _with_hooks(name, given, folder, start, tree)
        # Building every package is part of the set-up. Testing or linting every package is not.
        if not _CHECKS.search(name) or _is_beyond_reading(name, words, start):
            return []
        given = words[words.index("--") + 1 :] if "--" in words else []
        own = (
            _with_hooks(name, given, project.folder, start, tree)
            if _is_chosen(project.folder, folder, start, tree)
            else []
        )
        if own and program == "turbo" and (builds := _turbo_builds(name, project.folder, folder, tree)):
            own[:0] = [own[0]._replace(text=builds)]
        # Nx may keep a package's command outside its manifest.
        nothing = [] if program == "nx" else [CalledScript("", folder, plain=True, leaves_out=True)]
        return [script._replace(instead=True) for script in own or nothing]

    def command(self, start: Start, scripts: Sequence[CalledScript], shell: Sequence[str]) -> Sequence[str]:
        lines = []
        for script in filter(lambda script: script.text, scripts):
            words = [*(f"{name}={value}" for name, value in script.env.items()), *script.shell.split(), script.text]
            lines.append(f"cd {shlex.quote(script.env['PWD'])} && env {shlex.join(words)}")
        return shell_command(" && ".join(lines))


def _before_dashes(words: Sequence[str]) -> list[str]:
    """The words after `--` are the script's."""
    return list(takewhile(lambda word: word != "--", words))


def _is_beyond_reading(task: str, later: Sequence[str], start: Start) -> bool:
    """Whether a call names several tasks, or chooses its packages otherwise than by a filter."""
    program, words = start.program[-1], _before_dashes(start.arguments)
    if program not in ("turbo", "lerna", "nx"):
        return False
    loose = (word for before, word in pairwise(["", *_before_dashes(later)]) if before not in _FILTERS)
    if re.search("[#,]", task) or any(word[:1] != "-" and _CHECKS.search(word) for word in loose):
        return True
    chooses = any(word.partition("=")[0] in _NX_FILTERS or "tag:" in word for word in words)
    return program == "nx" and (chooses or words[:1] != ["run-many"])


def _alternatives(pattern: str) -> list[str]:
    """What `a,b` and `packages/{a,b}` stand for."""
    if group := re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", pattern):
        return [each for part in group[2].split(",") for each in _alternatives(group[1] + part + group[3])]
    return [posixpath.normpath(part) for part in pattern.split(",")]


def _is_chosen(package: str, root: str, start: Start, tree: Tree) -> bool:
    """Whether a call for a whole workspace takes in this package. A filter that follows dependencies is taken to."""
    name = str(package_json(package, tree).get("name", ""))
    spellings = (name, name.rpartition("/")[2], relative(package, root))
    wanted, unwanted = [], []
    for option, value in pairwise(part for word in _before_dashes(start.arguments) for part in word.split("=", 1)):
        if option in _FILTERS or (option == "-w" and start.program[-1] == "npm"):
            is_negative = value.startswith("!") or option in ("--ignore", "--exclude")
            matches = any(
                fnmatch.filter(spellings, pattern) or is_under(spellings[2], pattern)
                for pattern in _alternatives(value.lstrip("!"))
            )
            if is_negative:
                unwanted.append(matches)
            else:
                wanted.append(matches or "..." in value or "[" in value)
    return package != root and is_under(package, root) and any(wanted or [True]) and not any(unwanted)


def _turbo_builds(task: str, package: str, root: str, tree: Tree) -> str:
    """The command for the builds that Turborepo would run before the package's tests."""
    needs = re.search(
        rf'"{re.escape(task)}"\s*:\s*\{{[^}}]*"dependsOn"\s*:\s*\[([^\]]*)', tree.text(root, "turbo.json")
    )
    tasks, name = re.findall(r'"(\^?)([\w:-]+)"', needs[1] if needs else ""), package_json(package, tree).get("name")
    # A check among them would come back here, and without end if it depends on itself in other packages.
    builds = [(caret, needed) for caret, needed in tasks if not _CHECKS.search(needed)]
    filters = [(needed, f"--filter={name}{'^...' if caret else ''}") for caret, needed in builds]
    return " && ".join(shlex.join(["turbo", "run", *words]) for words in filters)


def _with_hooks(name: str, given: Sequence[str], folder: str, start: Start, tree: Tree) -> list[CalledScript]:
    declared = package_scripts(folder, tree)
    if name not in declared:
        return []
    in_archives = has_plug_and_play(folder, tree)
    # The Yarn that has archives has no hooks.
    texts = {
        each: declared[each]
        for each in ([name] if in_archives else [f"pre{name}", name, f"post{name}"])
        if each in declared
    }
    texts[name] = " ".join([declared[name], *map(shlex.quote, given)])
    settings = "\n".join(tree.text(above, ".npmrc") for above in reversed(upwards(folder)))
    options = dict(re.findall(r"""^([\w-]+) *= *["']?(.*?)["']? *$""", settings, re.MULTILINE))
    programs = [str(tree.root / above / "node_modules" / ".bin") for above in upwards(folder)]
    manifest = package_json(folder, tree)
    env = {
        "PATH": os.pathsep.join([*programs, start.env.get("PATH", "")]),
        "PWD": str(tree.root / folder),
        "INIT_CWD": str(tree.root / start.folder),
        "npm_package_json": str(tree.root / folder / "package.json"),
        **{f"npm_package_{key}": str(manifest[key]) for key in ("name", "version") if key in manifest},
        **{f"npm_package_config_{key}": str(value) for key, value in package_section(folder, "config", tree).items()},
        **({"NODE_OPTIONS": options["node-options"]} if "node-options" in options else {}),
    }
    shell = "yarn exec" if in_archives else f"{options.get('script-shell', 'sh')} -c"
    return [
        CalledScript(text, folder, {**env, "npm_lifecycle_event": each}, plain=not in_archives, shell=shell)
        for each, text in texts.items()
    ]
