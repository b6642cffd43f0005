"""Python projects: their test runner, type checker and linter."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Project, Runner, Script, is_incidental
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.python.environment import cache_variables, drop_doubtful_bytecode, interpreter
from jade_mcp.languages.python.impact import PythonImpact
from jade_mcp.languages.python.missing import missing_environment
from jade_mcp.languages.python.pytest import Pytest, pytest_settings
from jade_mcp.languages.python.reports import find_crashes, read_pytest_log, read_unittest_log
from jade_mcp.languages.python.starting import NO_TESTS_STATUS, PYTHON
from jade_mcp.languages.python.tox import tox_section
from jade_mcp.languages.python.unittest import Django, Unittest, looks_like_python_test
from jade_mcp.platform.paths import WINDOWS, is_under, joined, parents, relative, upwards
from jade_mcp.workspace.config import PROJECT_FILE

_NOT_TO_COMPILE = re.compile(r"(?:^|/)(?:fixtures?|testdata|_?vendor|third[_-]?party|node_modules|site-packages)/")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "Pipfile", "manage.py")
_NEEDS_PYTEST = re.compile(r"^(?:import pytest|from pytest|(?:async )?def test|class Test\w*(?:\(\))?:)", re.MULTILINE)
_IMPORTS_PYTEST = re.compile(r"^(?:import|from) pytest", re.MULTILINE)
_DJANGO_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "manage.py")
_CHECKERS = (
    rf"(?:{PYTHON} -m |\S*/)?"
    r"(?:mypy|(?:based)?pyright|pyrefly|ty|ruff|flake8|black|isort|pycodestyle|pyflakes|pre-commit|coverage(?! run))"
)
# The command, the files that configure it by existing, and the section that does in a shared file.
_TOOLS = {
    "typecheck": (
        ("mypy", ("mypy.ini", ".mypy.ini"), "mypy"),
        ("basedpyright", (), "basedpyright"),
        ("pyright", ("pyrightconfig.json",), "pyright"),
        ("pyrefly check", ("pyrefly.toml",), "pyrefly"),
        ("ty check", ("ty.toml",), "ty"),
    ),
    "lint": (("ruff check --no-fix", ("ruff.toml", ".ruff.toml"), "ruff"), ("flake8", (".flake8",), "flake8")),
}


def find_python(tree: Tree) -> Iterator[Project]:
    sources = tree.under("", ".py")
    folders = _folders(sources, tree)
    owned: dict[str, list[str]] = {folder: [] for folder in folders}
    for path in sources:
        if (owner := next((up for up in upwards(posixpath.dirname(path)) if up in owned), None)) is not None:
            owned[owner].append(path)
    for folder, paths in owned.items():
        if not paths:
            continue
        manifest = next((joined(folder, name) for name in _MANIFESTS if tree.has(folder, name)), "the test files")
        nested = [other for other in folders if other != folder and is_under(other, folder)]
        runner = _runner(folder, paths, nested, tree)
        scripts = {"build": Script("python -m compileall", manifest, complete=_compile_step)}
        scripts.update(_configured_tools(folder, tree))
        yield Project(folder, "python", manifest, scripts, runner, frozenset(scripts), runner is not None)


def _compile_step(step: Step, tree: Tree, environments: Environments) -> Step:
    """compileall is handed the project's own files, which leaves out its virtual environment."""
    scratch = environments.new_scratch()
    paths = {relative(path, step.folder): path for path in tree.under(step.folder, ".py")}
    sources = [name for name, path in paths.items() if not (_NOT_TO_COMPILE.search(name) or _is_template(path, tree))]
    if left_out := len(paths) - len(sources):
        step = replace(step, note=f"left out: {left_out:,} in fixtures, templates or vendored code")
    argv = [interpreter(step.folder, environments), "-m", "compileall", "-q", "-i", str(scratch / "input")]
    return replace(step, argv=argv, scratch=scratch, feed=os.fsencode("\n".join(sources)))


def _is_template(path: str, tree: Tree) -> bool:
    """Python with placeholders. A package that is called `template` is real code."""
    if "{{" in path:
        return True
    folder = re.match(r"(?:.*/)?[\w-]*templates?(?:[-_][\w-]+)?(?=/)", path)
    if folder and not tree.has(folder[0], "__init__.py"):
        return bool(re.search(r"\{[{%]|\$\{|<%", tree.text(path)))
    if not is_incidental(posixpath.dirname(path)) or "{%" not in tree.text(path):
        return False
    # Tests also hold templates in strings, so a tag counts only as code.
    code = re.sub(r"(?s)(\'{3}|\"{3}).*?(?:\1|\Z)", "", tree.text(path))
    return bool(re.search(r"^\s*\{%.*%\}", code, re.MULTILINE))


def _folders(sources: list[str], tree: Tree) -> list[str]:
    folders: list[str] = []
    for folder in tree.folders_with(*_MANIFESTS):
        within_another = any(is_under(folder, other) for other in folders)
        # pytest-django is often set up above the folder of manage.py.
        under_pytest = not tree.has(folder, *_MANIFESTS[:-1]) and any(
            pytest_settings(up, tree) for up in parents(folder)
        )
        if not (within_another and (is_incidental(folder) or tree.has(folder, "__init__.py") or under_pytest)):
            folders.append(folder)
    loose = (path for path in sources if not any(is_under(path, folder) for folder in folders))
    if any(looks_like_python_test(path, tree) and not is_incidental(re.sub(r"\btests?/", "", path)) for path in loose):
        folders.insert(0, "")
    return folders


def _runner(folder: str, paths: list[str], nested: list[str], tree: Tree) -> Runner | None:
    """The one that the project's commands start, or else the one that its files suggest."""
    settings, commands, script = pytest_settings(folder, tree), _commands(folder, tree), _django_script(folder, tree)
    pytest = Pytest(folder, tree, commands, nested)
    tests = [path for path in paths if looks_like_python_test(path, tree) or pytest.is_test(path, tree)]
    if not tests:
        return pytest if settings is not None and not nested else None
    for runner in (pytest, Django(tests, commands, script, tree), Unittest(tests, commands)):
        if re.search(rf"(?:^|\s)(?:{runner.own_words})(?:\s|$)", commands):
            return runner
    requirements = [path for path in tree.under(folder, ".txt") if "requirements" in path]
    manifests = [joined(folder, name) for name in _MANIFESTS]
    wanted = "pytest-django" if script else "pytest"
    if (
        settings is not None
        or tree.has(folder, "pytest.ini")
        or any(posixpath.basename(path) == "conftest.py" for path in paths)
        or any(wanted in tree.text(path) for path in manifests + requirements)
        or any((_IMPORTS_PYTEST if script else _NEEDS_PYTEST).search(tree.text(path)) for path in tests)
    ):
        return pytest
    return Django(tests, commands, script, tree) if script else Unittest(tests, commands)


def _commands(folder: str, tree: Tree) -> str:
    """The lines that may start the project's tests. They only hint at its runner and options; none is run from here."""
    recipes = re.findall(r"^\t[@+-]*(.*)", tree.text(folder, "Makefile").replace("\\\n", " "), re.MULTILINE)
    configured = re.findall(r'"test": *"((?:[^"\\]|\\.)*)"', tree.text(PROJECT_FILE))
    lines = [*configured, *recipes, *map(" ".join, tox_section(folder, tree).commands)]
    return "\n".join(
        re.sub(r"\$\(\w+\)", "python", line) for line in lines if not re.search(r"\b(?:install|echo) ", line)
    )


def _django_script(folder: str, tree: Tree) -> str:
    for script in (joined(folder, name) for name in _DJANGO_SCRIPTS):
        if re.search("django|unittest", tree.text(script)) and "pytest" not in tree.text(script):
            return script
    return ""


def _configured_tools(folder: str, tree: Tree) -> Iterator[tuple[str, Script]]:
    for kind, tools in _TOOLS.items():
        for command, own_files, section in tools:
            heading = re.compile(rf"^\[(?:tool\.)?{section}[\].]", re.MULTILINE)
            shared = [name for name in ("pyproject.toml", "setup.cfg") if heading.search(tree.text(folder, name))]
            if name := next((name for name in (*own_files, *shared) if tree.has(folder, name)), None):
                settings = heading.split(tree.text(folder, name), maxsplit=1)[-1].partition("\n[")[0]
                names_files = re.search(r"^(?:files|packages|modules) *=", settings, re.MULTILINE)
                run = "mypy ." if command == "mypy" and not names_files else command
                yield kind, Script(run, joined(folder, name), command.split()[0])
                break


# On Windows, Python would write to a pipe in a code page that lacks most characters.
_UTF8_OUTPUT = {"PYTHONIOENCODING": "utf-8"} if WINDOWS else {}

TOOLCHAIN = Toolchain(
    [find_python],
    PythonImpact(),
    unattended={"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "", **_UTF8_OUTPUT},
    cache_variables=cache_variables,
    test_variables=lambda env: {"PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} --continue-on-collection-errors"},
    drop_stale_caches=drop_doubtful_bytecode,
    log_readers=[read_pytest_log, read_unittest_log],
    problem_finders=[find_crashes],
    missing=[r"^\S*python\S*: No module named (\S+)$"],
    why_nothing_ran=missing_environment,
    no_tests_status=NO_TESTS_STATUS,
    checkers=_CHECKERS,
    interpreter=r"python[\d.]*",
    debugger="python",
)
