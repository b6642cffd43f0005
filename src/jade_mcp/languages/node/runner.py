"""What the JavaScript runners share."""

import json
import posixpath
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from jade_mcp.checks.model import Failure, Results, Run, Step
from jade_mcp.checks.project import Runner, Selection, Toolbox, new_scratch
from jade_mcp.checks.reports.frames import before_frames, javascript_places
from jade_mcp.checks.surroundings import cannot_narrow
from jade_mcp.checks.tree import Tree

REPORTERS = Path(__file__).with_name("reporters")
SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_BY_NAME = re.compile(r"(?:^|[._-])(?:test|spec)\.[cm]?[jt]sx?$|^test-.*\.[cm]?[jt]sx?$")
_DECLARES_TESTS = re.compile(r"^\s*(?:await )?(?:test|it|describe|suite|specify)(?:\.\w+)*[(`]", re.MULTILINE)
_BUILT = r"""(\.\.?/)+(dist|distribution|build|lib|out|cjs|esm)\b|\.\.[./]*(index(\.[cm]?js)?)?['"]"""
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
    config_stems: ClassVar[tuple[str, ...]] = ()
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
        files = [
            path
            for path in tree.under(folder)
            if posixpath.dirname(path) == folder and posixpath.basename(path).startswith(self.config_stems)
        ]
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

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        if self.opaque_script:
            raise cannot_narrow(self.opaque_script.replace("\n", " && "), "package.json")
        step = self.step(selection, tree, scratch := new_scratch(toolbox))
        argv = [self.spelled if self.wrapper else toolbox.program(self.program, selection.folder), *step.argv]
        env, before = {**self.env, **step.env}, self._build_for(selection, tree)
        return [replace(step, argv=argv, env=env, scratch=scratch, before=before, wrapper=self.wrapper)]

    def _build_for(self, selection: Selection, tree: Tree) -> str:
        """The shell command without which these tests would see an old build."""
        if not (built := self.built_code(selection.folder, tree)):
            return ""
        code = tree.under(selection.folder, SUFFIXES)
        helpers = [path for path in code if re.search("test|spec", path) and not self.is_test(path, tree)]
        paths = [*selection.files, *helpers] if selection.files else code
        return " && ".join(self.builds) if any(re.search(built, tree.text(path)) for path in paths) else ""

    def targets(self, selection: Selection) -> list[str]:
        return selection.arguments or self.patterns


def read_jest_report(report: Path, run: Run, filtered: bool) -> Results | None:
    """Jest's JSON, which vitest writes too. Both call the tests that a filter left out skipped."""
    try:
        files = json.loads(report.read_bytes())["testResults"]
    except (OSError, ValueError, KeyError):
        return None
    results = Results()
    for file in files:
        path, failed_before = run.locator.path(file["name"]), results.failed
        for test in file["assertionResults"]:
            if test["status"] == "failed":
                trace = _plain("\n".join(test["failureMessages"] or ()))
                places = javascript_places(trace, run.locator)
                results.fail(Failure(before_frames(trace), places, test["fullName"].strip(), path))
            elif test["status"] == "passed":
                results.passed += 1
            elif not filtered:
                results.skipped += 1
        if file["status"] == "failed" and results.failed == failed_before:
            trace = _plain(file.get("message", "")).replace("● Test suite failed to run", "")
            places = javascript_places(trace, run.locator)
            syntax = re.search(r"^\s*(SyntaxError): (/.+?): (.*) \((\d+):\d+\)", trace, re.MULTILINE)
            if syntax:
                trace, places = f"{syntax[1]}: {syntax[3]}", run.locator.places([(syntax[2], syntax[4])])
            places = places or run.locator.places(re.findall(r"^(/[^:\n]+):(\d+):\d+", trace, re.MULTILINE))
            places = places or run.locator.places(re.findall(r"^At file: /(.+):(\d+):\d+", trace, re.MULTILINE))
            results.fail(Failure(re.split(r"\n\s*>? *\d+ \|", before_frames(trace))[0], places, "", path))
    return results


def _plain(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)
