"""unittest and Django. The project's own program runs, inside a driver that takes tests away and records outcomes."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection, Start, is_incidental
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.languages.python import starting
from jade_mcp.languages.python.starting import LAUNCHER, REPORTERS, PythonRunner
from jade_mcp.platform.paths import is_under, joined, parents, relative

_DRIVER = str(REPORTERS / "jade_unittest.py")
_HOLDS_TESTS = re.compile(
    r"def test|load_tests|^class \w+\(.*Test|^from .* import .*(?:\*|Test(?!Case\b)|\($)", re.MULTILINE
)
_TAKES_A_VALUE = re.compile(
    r"-[kpstv]|--(?:settings|pythonpath|testrunner|top-level-directory|pattern|(?:exclude-)?tag)"
)
_LIST_OF_SKIPPED = re.compile(r"^\w*(?:SKIP|EXCLUDE|IGNORE)\w* = (.*(?:\n[ )\]}].*)*)", re.MULTILINE)


def looks_like_python_test(path: str, tree: Tree) -> bool:
    name = posixpath.basename(path)
    if name.startswith("test_") or name.endswith("_test.py") or name == "tests.py":
        return True
    return name.startswith("test") and bool(re.search(r"^\s+(?:async )?def test", tree.text(path), re.MULTILINE))


def _import_root(path: str, folder: str, tree: Tree) -> str:
    """The nearest folder above the file that is not a package."""
    return next((up for up in parents(path) if up == folder or not tree.has(up, "__init__.py")), "")


class Unittest(PythonRunner):
    """Runs unittest's own discovery."""

    name = "unittest"
    own_words = rf"{LAUNCHER} -m unittest"

    def __init__(self, files: Sequence[str], commands: str) -> None:
        """`commands` is the text of the project's own commands, as far as that is known without running them."""
        super().__init__()
        self._files = files
        usual = "*_test.py" if all(path.endswith("_test.py") for path in files) else "test*.py"
        given = re.findall(r"(?:-p|--pattern)[= ]['\"]?([^\s'\"]*\*[^\s'\"]*)", commands)
        self._patterns = [usual, *given]

    def is_test(self, path: str, tree: Tree) -> bool:
        name = posixpath.basename(path)
        is_found = name == "__init__.py" and "TestCase" in tree.text(path) and "def test" in tree.text(path)
        is_found |= any(fnmatch.fnmatch(name, pattern) for pattern in self._patterns)
        return is_found and (name.startswith("test_") or bool(_HOLDS_TESTS.search(tree.text(path))))

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return self.is_test(path, tree) or ("TestCase" in tree.text(path) and "def test" in tree.text(path))

    def usual_starts(self, selection: Selection, tree: Tree) -> list[Start]:
        """Discovery enters only packages, so it starts in each outermost folder that it would not reach."""
        folder = selection.project.folder
        files = [path for path in self._files if self.is_test(path, tree)]
        holding = {posixpath.dirname(path) for path in files} - {folder}
        reached = [path for path in files if holding.isdisjoint(parents(_import_root(path, folder, tree)))]
        reached = [path for path in reached if not is_incidental(re.sub(r"\btests?/", "", relative(path, folder)))]
        roots = sorted({_import_root(path, folder, tree) for path in reached}) or [folder]
        if selection.files:
            homes = ([root for root in roots if is_under(path, root)] or roots for path in selection.files)
            roots = sorted({home[-1] for home in homes})
        pattern = () if self._patterns[0] == "test*.py" else ("-p", self._patterns[0])
        words = [(*(() if root == folder else ("-s", relative(root, folder))), *pattern) for root in roots]
        return [Start(("-m", "unittest"), ("discover", *each) if each else (), folder) for each in words]

    def step(
        self, selection: Selection, tree: Tree, environments: Environments, scratch: Path, python: str = ""
    ) -> Step:
        start = selection.start
        argv = [python or starting.interpreter_of(start, environments), *starting.interpreter_options(start.program)]
        argv += [_DRIVER, str(scratch / "input"), *starting.what_python_runs(start.program)]
        return Step(
            [*argv, *self._arguments(selection, tree), *selection.args],
            start.folder,
            self._shown(selection, tree),
            read=starting.reader(selection, scratch, lambda ran: self._shown(ran, tree)),
            scratch=scratch,
            feed=starting.request(selection, tree, scratch, loads_named=self.name == "unittest"),
        )

    def _arguments(self, selection: Selection, tree: Tree) -> Sequence[str]:
        return selection.start.arguments

    def _chosen(self, selection: Selection, tree: Tree) -> list[str]:
        """The arguments that would run the selection's files without Jade's driver."""
        return selection.arguments

    def _shown(self, selection: Selection, tree: Tree) -> str:
        program = " ".join(["python", *starting.what_python_runs(selection.start.program)])
        chosen = self._chosen(selection, tree) if selection.files else selection.start.arguments
        filters = [word for name in selection.names for word in ("-k", name.replace("::", "."))]
        return abridged(program, [*chosen, *filters, *selection.args])

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        command = [step.argv[0], *step.argv[step.argv.index(_DRIVER) :]]
        return DebugLaunch("python", command, env={"DJANGO_TEST_PROCESSES": "1"})


class Django(Unittest):
    """Runs `manage.py test`, or a `runtests.py`, which set up a framework and then run unittest's tests."""

    name = "Django"
    own_words = (
        rf"(?:(?:{LAUNCHER} )?\S*(?:manage\.py|django-admin)|{LAUNCHER} -m django) test"
        rf"|(?:{LAUNCHER} )?(?:\S*/)?run_?tests\.py"
    )

    def __init__(self, files: Sequence[str], commands: str, script: str, tree: Tree) -> None:
        """`script` is empty where only a command tells how the tests start."""
        super().__init__(files, commands)
        self._script, text = script, tree.text(script) if script else ""
        # Django's own script installs an app for each label, and with no label all of them, which takes long.
        self._installs_by_label = all(word in text for word in ("test_labels", "INSTALLED_APPS.append", "nargs"))
        self._skipped = set(re.findall(r"[\"'](\w+)[\"']", " ".join(_LIST_OF_SKIPPED.findall(text))))

    def is_test(self, path: str, tree: Tree) -> bool:
        if self._installs_by_label:
            app = relative(path, posixpath.dirname(self._script)).partition("/")[0]
            if (
                app == ".."
                or app in self._skipped
                or not tree.has(posixpath.dirname(self._script), f"{app}/__init__.py")
            ):
                return False
        return super().is_test(path, tree)

    def usual_starts(self, selection: Selection, tree: Tree) -> list[Start]:
        folder = selection.project.folder
        if not self._script:
            return [Start(("-m", "django", "test"), ("--noinput",), folder)]
        script = relative(self._script, folder)
        return [
            Start((script, "test"), ("--noinput",), folder) if script == "manage.py" else Start((script,), (), folder)
        ]

    def step(
        self, selection: Selection, tree: Tree, environments: Environments, scratch: Path, python: str = ""
    ) -> Step:
        step = super().step(selection, tree, environments, scratch, python)
        if not (python and self._installs_by_label):
            return step
        # The script takes the package to be installed from this checkout. If it is not, another copy would be tested.
        path = [str(tree.root / selection.project.folder), selection.start.env.get("PYTHONPATH", "")]
        return replace(step, env={"PYTHONPATH": os.pathsep.join(filter(None, path))})

    def _arguments(self, selection: Selection, tree: Tree) -> Sequence[str]:
        given = selection.start.arguments
        takes_labels = self._installs_by_label or selection.start.program[-1] == "test"
        if selection.named and takes_labels:
            return self._chosen(selection, tree)
        has_labels = len(_options(selection.start.arguments)) < len(given)
        return self._chosen(selection, tree) if self._installs_by_label and not has_labels else given

    def _chosen(self, selection: Selection, tree: Tree) -> list[str]:
        labels = (relative(path, self._top(path, selection, tree)) for path in selection.files)
        modules = [label.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for label in labels]
        return [*modules, *_options(selection.start.arguments)]

    def _top(self, path: str, selection: Selection, tree: Tree) -> str:
        """The folder that the file's module is named from."""
        program = starting.what_python_runs(selection.start.program)[0]
        home = joined(selection.folder, posixpath.dirname(program))
        root = _import_root(path, home, tree)
        package = relative(path, root).partition("/")[0]
        is_on_path = posixpath.basename(root) == "src" or package in selection.start.arguments
        return root if is_on_path or not is_under(path, home) else home


def _options(arguments: Sequence[str]) -> list[str]:
    """The arguments that are not labels."""
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word.startswith("-") or word.isdigit() or word == "auto" or _TAKES_A_VALUE.fullmatch(before)
    ]
