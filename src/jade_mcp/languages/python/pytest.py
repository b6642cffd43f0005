"""pytest. It collects as the project has it collect, and a plugin of Jade's takes tests away and records outcomes."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection, Start
from jade_mcp.checks.shell_text import opening_words
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.languages.python import starting
from jade_mcp.languages.python.environment import CONFIG_FILES
from jade_mcp.languages.python.starting import LAUNCHER, REPORTERS, PythonRunner
from jade_mcp.platform.paths import is_under, joined, relative

_SECTION = re.compile(r"^\[(?:tool[.:])?pytest[^\]\n]*\]((?s:.*?))(?=^\[|\Z)", re.MULTILINE)
_EXPRESSION = re.compile(r"[\w() ]*\b(?:and|or|not) [\w() ]+")
_TAKES_A_PATH = re.compile(r"-[ckmp]|--(?:ignore.*|deselect|rootdir|confcutdir|config-file|cov.*|basetemp|junit.*)")
# These change only what pytest prints, or where it works.
_NOT_WORTH_SHOWING = re.compile(r"-[vq]+|-r\w+|--(?:verbose|quiet)|--(?:tb|color|basetemp|durations|junit-?xml)=.*")


def pytest_settings(folder: str, tree: Tree) -> str | None:
    sections = (_SECTION.search(tree.text(folder, name)) for name in CONFIG_FILES if tree.has(folder, name))
    return next((section[1] for section in sections if section), None)


def _listed(settings: str, key: str) -> list[str]:
    """The words of a setting, in INI or TOML."""
    match = re.search(rf"^{key}\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)", settings, re.MULTILINE)
    return re.findall(r"[^\s\"',\[\]]+", match[1]) if match else []


class Pytest(PythonRunner):
    """Takes for a test whatever pytest might collect. What it does collect is pytest's own business."""

    name = "pytest"
    own_words = rf"{LAUNCHER} -m py\.?test|(?:{LAUNCHER} )?(?:\S*/)?py\.?test"

    def __init__(self, folder: str, tree: Tree, commands: str, nested_projects: Sequence[str]) -> None:
        """`commands` is the text of the project's own commands, as far as that is known without running them."""
        super().__init__()
        settings = pytest_settings(folder, tree) or ""
        self._nested_projects = nested_projects
        self._patterns = _listed(settings, "python_files") or ["test_*.py", "*_test.py"]
        options = " ".join([*_listed(settings, "addopts"), commands])
        # A path that is given to pytest takes the place of `testpaths`.
        given = [word for word in options.split() if _is_path(word, folder, tree)]
        paths = [joined(folder, path) for path in _listed(settings, "testpaths")]
        paths = [path for path in paths if "*" in path or tree.under(path)]
        self._test_folders = [*paths, *(joined(folder, word) for word in given)] if paths else [""]
        self._given = {joined(folder, word) for word in given} | set(paths)
        self._doc_patterns = re.findall(r"--doctest-glob[= ]['\"]?([^\s'\"]+)", options)
        self._doc_patterns += ["*.py"] if "--doctest-modules" in options else []
        self.suffixes = tuple({".py": 0, **{posixpath.splitext(each)[1] or ".py": 0 for each in self._doc_patterns}})

    def is_test(self, path: str, tree: Tree) -> bool:
        if not any(is_under(path, folder) or fnmatch.fnmatch(path, f"{folder}/*") for folder in self._test_folders):
            return False
        return (
            _is_called(path, self._patterns)
            or self._has_examples(path, tree)
            or (path in self._given and _has_tests(path, tree))
        )

    def could_be_test(self, path: str, tree: Tree) -> bool:
        return self.is_test(path, tree) or _has_tests(path, tree)

    def _has_examples(self, path: str, tree: Tree) -> bool:
        return _is_called(path, self._doc_patterns) and ">>>" in tree.text(path)

    def settings(self, folder: str, tree: Tree) -> str:
        return " ".join(re.findall(r"-p[ \"',]+(\S+)", pytest_settings(folder, tree) or ""))

    def usual_starts(self, selection: Selection, tree: Tree) -> list[Start]:
        return [Start(("pytest",), (), selection.project.folder)]

    def step(
        self, selection: Selection, tree: Tree, environments: Environments, scratch: Path, python: str = ""
    ) -> Step:
        start = selection.start
        # pytest would take a bracket in a path for a test's parameters, so it has to find such a file by itself.
        selection = replace(selection, named=selection.named and not any("[" in path for path in selection.arguments))
        # Unlike `python -m pytest`, the program does not put the working folder on the path.
        if not python and not opening_words(LAUNCHER, start.program):
            argv = [environments.program(start.program[0], start.folder, start.env)]
        else:
            python = python or starting.interpreter_of(start, environments)
            argv = [python, *starting.interpreter_options(start.program), "-m", "pytest"]
        argv += ["-p", "jade_pytest", f"--jade-request={scratch / 'input'}"]
        argv += [*(selection.arguments if selection.named else ()), *start.arguments, "--tb=short", "--color=no"]
        argv += [f"--ignore={relative(other, start.folder)}" for other in self._nested_projects if not selection.files]
        more: dict[str, object] = {"has_options": bool(selection.args)}
        if len(selection.names) == 1 and _EXPRESSION.fullmatch(selection.names[0]):
            more |= {"names": [], "expression": selection.names[0]}
        shown = partial(_shown, tree=tree)
        return Step(
            [*argv, *selection.args],
            start.folder,
            shown(selection),
            env={"PYTHONPATH": os.pathsep.join(filter(None, [start.env.get("PYTHONPATH"), str(REPORTERS)]))},
            read=starting.reader(selection, scratch, shown),
            scratch=scratch,
            feed=starting.request(selection, tree, scratch, **more),
        )

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        python = starting.interpreter_of(Start(tuple(step.argv[:1]), (), step.folder, bench.env), bench.environments)
        words = step.argv[step.argv.index("jade_pytest") - 1 :]
        return DebugLaunch("python", [python, "-m", "pytest", "--jade-one-process", *words], preload=("pytest",))


def _is_called(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatch(posixpath.basename(path), posixpath.basename(pattern)) for pattern in patterns)


def _is_path(word: str, folder: str, tree: Tree) -> bool:
    return bool(word) and os.path.exists(tree.root / folder / word.partition("::")[0])


def _has_tests(path: str, tree: Tree) -> bool:
    return path.endswith(".py") and bool(re.search(r"^\s*(?:async )?def test", tree.text(path), re.MULTILINE))


def _shown(selection: Selection, tree: Tree) -> str:
    """The command that would run the same tests without Jade's plugin."""
    given = selection.start.arguments
    options = [
        word
        for before, word in zip(["", *given], given, strict=False)
        if not _NOT_WORTH_SHOWING.fullmatch(word)
        and (not selection.files or _TAKES_A_PATH.fullmatch(before) or not _is_path(word, selection.folder, tree))
    ]
    chosen, names = selection.arguments, selection.names
    if len(chosen) == 1 and any(re.search(r"::|\[", name) for name in names):
        chosen = [f"{chosen[0]}::{name}" for name in names]
    elif names:
        chosen += ["-k", " or ".join(re.sub(r"::|(?<=\w)\.(?=test)", " and ", name) for name in names)]
    return abridged("pytest", [*chosen, *options, *selection.args])
