"""What the JavaScript runners share."""

import os
import posixpath
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.node.interpreter import node_command
from jade_mcp.languages.node.scripts import has_plug_and_play, package_json
from jade_mcp.platform.paths import joined, relative

REPORTERS = Path(__file__).with_name("reporters")
SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
FETCHER = r"(?:(?:npx|bunx|pnpm exec|yarn exec|npm exec|pnpm|yarn)(?: --\S*)* )?"
# A coverage tool only measures, and its threshold would fail any part of the suite.
LAUNCHERS = rf"{FETCHER}(?:(?:c8|nyc) (?:-\S+ (?:[^\s-]\S* )??)*?{FETCHER})?"
COMPILES = r"(?:npx )?(?:tsc|tsup|tsdown|tshy|babel|swc|rollup|esbuild|webpack|unbuild|vite build|node \S*build\S*)"
_BY_NAME = re.compile(r"(?:^|[._-])(?:test|spec)\.[cm]?[jt]sx?$|^test-.*\.[cm]?[jt]sx?$")
_DECLARES_TESTS = re.compile(
    r"""^\s*(?:await )?(?:test|it|describe|suite|specify)(?:\.\w+)*[(`]|['"]node:test['"]""", re.MULTILINE
)
_BUILT = r"""(\.\.?/)+(dist|distribution|build|lib|out|cjs|esm)\b|\.\.[./]*(index(\.[cm]?js)?)?['"]"""
_NEVER_PASSED_ON = re.compile(r"--watch(?:All)?|--ui|--open|--test")
_TAKES_NO_VALUE = re.compile(
    r"--(?:no-.*|.*=.*|recursive|exit|bail|parallel|check-leaks|coverage|ci|verbose|silent|run|serial|runInBand"
    r"|passWithNoTests|forceExit|detect\w+|globals|colors?|test|watch|watchAll|experimental-(?!loader).*|noStackTrace"
    r"|enable-source-maps|expose-gc|full-trace|typecheck|fail-fast|inline-diffs|forbid-\w+|sort|throw-deprecation"
    r"|trace-\w+|test-only|test-force-exit|update(?:-snapshots|Snapshot)?|isolate|logHeapUsage|invert|json|tap|dom"
    r"|collectCoverage|expand|randomize|(?:clear|reset|restore)M\w+|allow-uncaught|async-only|diff|ui|open)|-[ibw]"
)


def started_as(program: str) -> str:
    """The pattern for a runner that is a package's program, which node may also be given by its path."""
    return rf"{LAUNCHERS}(?:node (?:-\S+ (?:[^\s-]\S* )??)*)?(?:\S*/)?_?{program}(?:\.[cm]?js)?"


def name_pattern(names: Sequence[str]) -> str:
    """A JavaScript regular expression for titles that hold any of the names."""
    return "|".join(re.sub(r"[\\.+*?()|\[\]{}^$/]", r"\\\g<0>", re.sub(" [>›] ", " ", name)) for name in names)


def matches_glob(path: str, pattern: str) -> bool:
    """Whether a file is one that the pattern names, or lies in a folder that it names."""
    regex = re.escape(posixpath.normpath(pattern))
    for group in (r"\\\{(.*?)\\\}()", r"\\\?\\\((.*?)\\\)(?=())", r"(?:@|\\\+)\\\((.*?)\\\)()"):
        optional = "|" if group.startswith(r"\\\?") else ""
        regex = re.sub(group, rf"(?:\1{optional})", regex)
    for token, meaning in (
        (r"\*\*/", "(?:.*/)?"),
        (r"\*\*", ".*"),
        (r"\*", "[^/]*"),
        (r"\?", "."),
        (r"\|", "|"),
        (",", "|"),
    ):
        regex = regex.replace(token, meaning)
    return pattern in (".", "./") or bool(re.fullmatch(rf"(?:{regex})(?:/.*)?", posixpath.normpath(path)))


@dataclass
class RunnerWords:
    """The words that a project gives its runner: options, each with its values, and the patterns for its files."""

    options: list[list[str]]
    patterns: list[str]

    def take(self, *names: str) -> list[str]:
        """Removes these options, and gives their values."""
        taken = [option for option in self.options if option[0].partition("=")[0] in names]
        self.options = [option for option in self.options if option not in taken]
        return [value for first, *rest in taken for value in [*first.split("=", 1)[1:], *rest]]

    @property
    def flat(self) -> list[str]:
        return [word for option in self.options for word in option]


class NodeRunner(Runner):
    """Keeps the options that the project's command gives the runner, and swaps its files for the selection."""

    suffixes = SUFFIXES
    program: ClassVar[str]
    test_folders: ClassVar[tuple[str, ...]] = ("__tests__",)
    list_options: ClassVar[str] = ""  # a pattern for those that take every word up to the next option

    def __init__(self, script: str, folder: str, tree: Tree) -> None:
        self._script = script  # with those that it calls
        self._configured = set(re.findall(r"[A-Za-z]{3,}", self.settings(folder, tree)))

    def is_test(self, path: str, tree: Tree) -> bool:
        """Generous, since the project's own patterns have the last word when the tests run."""
        if not path.endswith(SUFFIXES) or path.endswith(".d.ts"):
            return False
        words = re.split(r"[/.-]", posixpath.splitext(path)[0])
        may_be = any(word in self.test_folders or word in self._configured for word in words)
        if not _BY_NAME.search(posixpath.basename(path)) and not (may_be and _DECLARES_TESTS.search(tree.text(path))):
            return False
        return "@playwright/test" not in tree.text(path)

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return self.is_test(path, tree) or (path.endswith(SUFFIXES) and bool(_DECLARES_TESTS.search(tree.text(path))))

    def settings(self, folder: str, tree: Tree) -> str:
        files = [path for path in tree.directly_in(folder) if posixpath.basename(path).startswith(self.config_stems)]
        return " ".join([*map(tree.text, files), str(package_json(folder, tree).get(self.name, "")), self._script])

    def why_silent(self, selection: Selection, path: str, tree: Tree) -> str:
        if selection.names:
            return ""
        return f"{self.name}'s configuration leaves it out, or it declares no test. Send args that take it in."

    def variables(self) -> Mapping[str, str]:
        """Under `CI` the runners refuse to write a new snapshot."""
        return {"CI": os.environ.get("CI", "")}

    def built_code(self, folder: str, tree: Tree) -> str:
        if not re.search(rf"(?<![\w/.-]){COMPILES}(?![\w/.-]|[^&;\n]*--noEmit)", self._script):
            return ""
        # The package's own name and its folder both lead to the entry point in its manifest.
        name = re.sub(r"[^\w@/-]", ".", str(package_json(folder, tree).get("name") or "dist"))
        return rf"""(from|import|require)[ (]*['"]({_BUILT}|{name}['"/])"""

    def needless(self, selection: Selection, tree: Tree) -> str:
        """The compiler, if the script has one and these tests use nothing that it builds."""
        folder = selection.project.folder
        built = self.built_code(folder, tree)
        if not built or not selection.files or folder:
            return ""
        helpers = [
            path for path in tree.under("", SUFFIXES) if re.search("test|spec", path) and not self.is_test(path, tree)
        ]
        texts = [*map(tree.text, [*selection.files, *helpers])]
        uses_build = any(re.search(rf"{built}|child_process|execa", text) for text in texts)
        return (
            ""
            if uses_build or re.search(r"(?<!run )\b(?:dist|build|out|lib)(?:/|$)", self.settings(folder, tree))
            else COMPILES
        )

    @abstractmethod
    def step(self, selection: Selection, words: RunnerWords, scratch: Path, environments: Environments) -> Step:
        """The run, with the runner's arguments alone as its `argv` and `shown`."""

    def takes(self, path: str, words: RunnerWords, selection: Selection, tree: Tree) -> bool:
        """Whether the project's command line lets this file run. The path is from the runner's folder."""
        return True

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        words, start = self._words([*selection.start.arguments, *selection.args]), selection.start
        selection = replace(
            selection, files=tuple(self._as_built(path, selection.project.folder, tree) for path in selection.files)
        )
        if selection.files and not selection.named:
            pairs = zip(selection.files, selection.arguments, strict=True)
            if not (files := tuple(file for file, path in pairs if self.takes(path, words, selection, tree))):
                return []
            selection = replace(selection, files=files)
        step = self.step(selection, words, scratch := environments.new_scratch(), environments)
        launchers = re.match(LAUNCHERS, " ".join(start.program))
        first, *rest = start.program[launchers[0].count(" ") if launchers else 0 :] or [self.program]
        if not start.program and first != "node" and has_plug_and_play(selection.folder, tree):
            first, rest = "yarn", [first]
        argv = [environments.program(first, selection.folder, start.env), *rest, *step.argv]
        return [replace(step, argv=argv, shown=" ".join([first, *rest, step.shown]).strip(), scratch=scratch)]

    def _as_built(self, path: str, folder: str, tree: Tree) -> str:
        """The file that tsc has made of a test, for a project that gives its runner the compiler's output."""
        declared = re.search(r'"outDir"\s*:\s*"([^"]+)"', tree.text(folder, "tsconfig.json"))
        if not (declared and path.endswith("ts") and self.built_code(folder, tree)):
            return path
        output = joined("", declared[1])
        parts = re.sub(r"ts$", "js", relative(path, folder)).split("/")
        built = (joined(folder, output, *parts[at:]) for at in range(len(parts)))
        is_run = re.search(
            rf"(?<![\w-]){re.escape(output)}(?:/\S*(?:test|spec|\*)|/?$)", self.settings(folder, tree), re.MULTILINE
        )
        return next((each for each in built if is_run and (tree.root / each).is_file()), path)

    def _words(self, given: list[str]) -> RunnerWords:
        words = RunnerWords([], [])
        while given:
            option = [given.pop(0)]
            takes_value = option[0].startswith("-") and not _TAKES_NO_VALUE.fullmatch(option[0])
            takes_value |= (self.program, option[0]) == ("mocha", "--ui")
            is_list = self.list_options and re.fullmatch(self.list_options, option[0].partition("=")[0])
            while given and not given[0].startswith("-") and (is_list or takes_value or given[0] in ("true", "false")):
                option.append(given.pop(0))
                takes_value = False
            if not option[0].startswith("-"):
                words.patterns += option
            elif option != ["--"] and (option[1:] or not _NEVER_PASSED_ON.fullmatch(option[0].partition("=")[0])):
                words.options.append(option)
        return words

    def _under_node(self, step: Step, words: Sequence[str], bench: Workbench, script: str = "") -> DebugLaunch:
        """`words` stand for the step's, after the first. `script` is the runner's own, if not its usual one."""
        node, *options = node_command(bench, step.folder, typescript=self.program == "tsx")
        launcher = Path(step.argv[0])
        if launcher.name in ("node", "tsx"):
            return DebugLaunch("node", [node, DEBUG_OPTIONS, *options, *words])
        # The launchers of pnpm and Yarn are shell scripts, which name the real one.
        named = re.search(
            r"""\A#!/bin/sh(?s:.*)["']([^"'\n]+(?:\.[cm]?js|/bin/\w+))["']""", launcher.read_text(errors="replace")
        )
        entry = Path(named[1].replace("$basedir", str(launcher.parent))) if named else launcher.resolve()
        return DebugLaunch("node", [node, DEBUG_OPTIONS, *options, str(entry.with_name(script or entry.name)), *words])


def shown_words(*words: str) -> str:
    return abridged("", words).strip()
