"""What the JavaScript runners share."""

import json
import posixpath
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.surroundings import cannot_narrow
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DEBUG_OPTIONS, DebugLaunch, Workbench
from jade_mcp.languages.node.interpreter import node_command

REPORTERS = Path(__file__).with_name("reporters")
SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_BY_NAME = re.compile(r"(?:^|[._-])(?:test|spec)\.[cm]?[jt]sx?$|^test-.*\.[cm]?[jt]sx?$")
_DECLARES_TESTS = re.compile(r"^\s*(?:await )?(?:test|it|describe|suite|specify)(?:\.\w+)*[(`]", re.MULTILINE)
_BUILT = r"""(\.\.?/)+(dist|distribution|build|lib|out|cjs|esm)\b|\.\.[./]*(index(\.[cm]?js)?)?['"]"""
_STARTS_NODE = re.compile(r"\bnode(?: -[^\s&]+(?: [^\s&-]\S*)?)*$")
_NEVER_PASSED_ON = re.compile(r"--watch(?:All)?(?:=.*)?|--ui|--open|run|watch|dev|--test|--(?:test-)?reporters?\b.*")
_TAKES_NO_VALUE = re.compile(
    r"--(?:no-.*|.*=.*|recursive|exit|bail|parallel|check-leaks|coverage|ci|verbose|silent|run|serial|runInBand"
    r"|passWithNoTests|forceExit|detectOpenHandles|globals|colors?|test|watch|watchAll|experimental-.*"
    r"|enable-source-maps|expose-gc|full-trace|typecheck|fail-fast|inline-diffs|forbid-\w+|sort|throw-deprecation"
    r"|trace-\w+|test-only|test-force-exit|update(?:-snapshots|Snapshot)?|isolate|logHeapUsage)|-[ib]"
)


def package_json(folder: str, tree: Tree) -> dict[str, Any]:
    try:
        manifest = json.loads(tree.text(folder, "package.json"))
    except ValueError:
        return {}
    return manifest if isinstance(manifest, dict) else {}


def name_pattern(names: Sequence[str]) -> str:
    """A JavaScript regular expression for titles that hold any of the names."""
    return "|".join(re.sub(r"[\\.+*?()|\[\]{}^$/]", r"\\\g<0>", re.sub(" [>›] ", " ", name)) for name in names)


class NodeRunner(Runner):
    """Keeps the wrapper, options and variables that the project's test script gives the runner."""

    suffixes = SUFFIXES
    program: ClassVar[str]
    test_folders: ClassVar[tuple[str, ...]] = ("__tests__",)
    dropped_options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, words: Sequence[str] = (), spelled: str = "") -> None:
        self.spelled = spelled  # the runner as the script names it, which is how its wrapper expects it
        self.wrapper = ""
        self.opaque_script = ""  # the test script, if Jade cannot repeat it for some of the tests
        self.env: dict[str, str] = {}
        self.builds: list[str] = []  # what the test script compiles before it starts the runner
        self.options: list[str] = []
        self.patterns: list[str] = []
        remaining = list(words)
        while remaining:
            option = [remaining.pop(0)]
            takes_value = option[0].startswith("-") and not _TAKES_NO_VALUE.fullmatch(option[0])
            if takes_value and remaining and not remaining[0].startswith("-"):
                option.append(remaining.pop(0))
            if not _NEVER_PASSED_ON.fullmatch(option[0]) and option[0] not in self.dropped_options:
                (self.options if option[0].startswith("-") else self.patterns).extend(option)

    def is_test(self, path: str, tree: Tree) -> bool:
        if not path.endswith(SUFFIXES) or path.endswith(".d.ts"):
            return False
        folders = path.split("/")[:-1]
        in_test_folder = any(folder in self.test_folders for folder in folders)
        named = _BY_NAME.search(posixpath.basename(path))
        if not named and not (in_test_folder and _DECLARES_TESTS.search(tree.text(path))):
            return False
        return "@playwright/test" not in tree.text(path)

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return self.is_test(path, tree) or (path.endswith(SUFFIXES) and bool(_DECLARES_TESTS.search(tree.text(path))))

    def settings(self, folder: str, tree: Tree) -> str:
        files = [path for path in tree.directly_in(folder) if posixpath.basename(path).startswith(self.config_stems)]
        return " ".join([*map(tree.text, files), str(package_json(folder, tree).get(self.name, "")), *self.options])

    def built_code(self, folder: str, tree: Tree) -> str:
        if not self.builds:
            return ""
        # The package's own name and its folder both lead to the entry point in its manifest.
        name = re.sub(r"[^\w@/-]", ".", str(package_json(folder, tree).get("name") or "dist"))
        return rf"""(from|import|require)[ (]*['"]({_BUILT}|{name}['"/])"""

    @abstractmethod
    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        """The run, with the runner's arguments alone as its `argv`."""

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        if self.opaque_script:
            raise cannot_narrow(self.opaque_script.replace("\n", " && "), "package.json")
        step = self.step(selection, tree, scratch := environments.new_scratch())
        argv = [self.spelled if self.wrapper else environments.program(self.program, selection.folder), *step.argv]
        env, before = {**self.env, **step.env}, self._build_for(selection, tree)
        return [replace(step, argv=argv, env=env, scratch=scratch, before=before, wrapper=self.wrapper)]

    def _under_node(self, step: Step, words: Sequence[str], bench: Workbench) -> DebugLaunch:
        """Node runs `words` behind the script's wrapper, which may itself end by starting node."""
        node, *options = node_command(bench, step.folder, typescript=self.program == "tsx")
        argv = [*([] if _STARTS_NODE.search(self.wrapper) else [node]), DEBUG_OPTIONS, *options, *words]
        return DebugLaunch("node", replace(step, argv=argv).command)

    def _entry_point(self, step: Step, bench: Workbench) -> Path:
        """pnpm's launchers are shell scripts, so the package is asked."""
        launcher = Path(bench.tool(self.program, step.folder) if self.wrapper else step.argv[0])
        script = launcher.parent.parent / self.program / "bin" / f"{self.program}.js"
        return script if script.exists() else launcher.resolve()

    def _build_for(self, selection: Selection, tree: Tree) -> str:
        """The shell command without which these tests would see an old build."""
        if not (built := self.built_code(selection.folder, tree)):
            return ""
        code = tree.under(selection.folder, SUFFIXES)
        helpers = [path for path in code if re.search("test|spec", path) and not self.is_test(path, tree)]
        paths = [*selection.files, *helpers] if selection.files else code
        return " && ".join(self.builds) if any(re.search(built, tree.text(path)) for path in paths) else ""

    def _shown(self, command: str, name_flag: str, selection: Selection) -> str:
        names = [name_flag, *selection.names] if selection.names else []
        return abridged(command, [*self.targets(selection), *names])

    def targets(self, selection: Selection) -> list[str]:
        return selection.arguments or self.patterns
