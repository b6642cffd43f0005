"""Python projects: their test runner, type checker and linter."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.impact import Dependents, ImpactRule, ImpactWalk
from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Project, Runner, Script, is_incidental
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.python.environment import cache_variables, drop_doubtful_bytecode, interpreter
from jade_mcp.languages.python.missing import missing_environment
from jade_mcp.languages.python.reports import find_crashes, read_pytest_log, read_unittest_log
from jade_mcp.languages.python.runners import Pytest, Unittest, listed_setting, looks_like_python_test, pytest_settings
from jade_mcp.platform.paths import is_under, joined, relative, upwards

_NOT_TO_COMPILE = re.compile(r"(?:^|/)(?:fixtures?|testdata|_?vendor|third[_-]?party|node_modules|site-packages)/")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "Pipfile", "manage.py")
_NEEDS_PYTEST = re.compile(r"^(?:import pytest|from pytest|(?:async )?def test|class Test\w*(?:\(\))?:)", re.MULTILINE)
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
        nested = [relative(other, folder) for other in folders if other != folder and is_under(other, folder)]
        runner = _runner(folder, paths, nested, tree)
        scripts = {"build": Script("python -m compileall", manifest, complete=_compile_step)}
        scripts.update(_configured_tools(folder, tree))
        if tree.has(folder, "manage.py") and not isinstance(runner, Pytest):
            runner, scripts["tests"] = None, Script("python manage.py test --noinput", manifest, "python")
        yield Project(folder, "python", manifest, scripts, runner, frozenset(scripts) - {"tests"}, runner is not None)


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
        if not (within_another and (is_incidental(folder) or tree.has(folder, "__init__.py"))):
            folders.append(folder)
    loose = (path for path in sources if not any(is_under(path, folder) for folder in folders))
    if any(looks_like_python_test(path) and not is_incidental(re.sub(r"\btests?/", "", path)) for path in loose):
        folders.insert(0, "")
    return folders


def _runner(folder: str, paths: list[str], nested: list[str], tree: Tree) -> Runner | None:
    settings = pytest_settings(folder, tree)
    test_folders = [joined(folder, path) for path in listed_setting(settings or "", "testpaths")]
    test_folders = [path for path in test_folders if "*" in path or tree.under(path)]
    pytest = Pytest(listed_setting(settings or "", "python_files"), test_folders, nested)
    tests = [path for path in paths if looks_like_python_test(path) or pytest.is_test(path, tree)]
    if not tests:
        return pytest if settings is not None and not nested else None
    requirements = [path for path in tree.under(folder, ".txt") if "requirements" in path]
    manifests = [joined(folder, name) for name in _MANIFESTS]
    if (
        settings is not None
        or tree.has(folder, "pytest.ini")
        or any(posixpath.basename(path) == "conftest.py" for path in paths)
        or any("pytest" in tree.text(path) for path in manifests + requirements)
        or any(_NEEDS_PYTEST.search(tree.text(path)) for path in tests)
    ):
        return pytest
    return Unittest(tests)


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


class _Imports(ImpactRule):
    suffixes = (".py",)
    folder_stems = ("__init__", "__main__")
    starts_programs = r"\b(subprocess|runpy|pytester)\b|\bos\.system\("
    loads_by_name = r"\b(import_module|__import__|walk_packages|iter_modules|spec_from_file_location|entry_points)\b"

    def users(self, path: str, owner: Project, walk: ImpactWalk) -> Dependents:
        yield from super().users(path, owner, walk)
        folder, name = posixpath.split(path)
        if name == "conftest.py":
            yield from ((other, "runs under") for other in walk.tree.under(folder, ".py") if walk.survey.is_test(other))
        # Importing any module of a package first runs the package's own file, with all that it imports.
        if name == "__init__.py":
            yield from ((other, "is in the package of") for other in walk.tree.under(folder, ".py"))


TOOLCHAIN = Toolchain(
    [find_python],
    _Imports(),
    unattended={"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": ""},
    cache_variables=cache_variables,
    drop_stale_caches=drop_doubtful_bytecode,
    log_readers=[read_pytest_log, read_unittest_log],
    problem_finders=[find_crashes],
    missing=[r"^\S*python\S*: No module named (\S+)$"],
    why_nothing_ran=missing_environment,
    no_tests_status=5,
    interpreter=r"python[\d.]*",
    debugger="python",
)
