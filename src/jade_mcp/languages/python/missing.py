"""Tells a run that failed for want of an environment from one whose code is at fault."""

import re
import sys

from jade_mcp.checks.model import Plan, Run, Step
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.python.managers import environments_of, manager_of
from jade_mcp.platform.paths import joined, upwards

_NO_MODULE = re.compile(r"(?:ModuleNotFoundError|^\S*python\S*): No module named '?(\w+)'?$", re.MULTILINE)
_NO_PLUGIN = re.compile(r"error: unrecognized arguments: (?:.* )?(--cov|-n|--numprocesses|--timeout|--ds|--reuse-db)\b")
_PLUGINS = {"--cov": "cov", "-n": "xdist", "--numprocesses": "xdist", "--timeout": "timeout"}
_RUNNERS = ("pytest", "django", "coverage")
_LISTS = re.compile(r"(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|\.lock|environment\.ya?ml|require.*\.txt)$")
# The packages whose name does not hold their module's.
_PACKAGES = {"PIL": "pillow", "bs4": "beautifulsoup4", "sklearn": "scikit-learn", "cv2": "opencv", "attr": "attrs"}
_PACKAGES |= {"rest_framework": "djangorestframework", "MySQLdb": "mysqlclient"}


def missing_environment(plan: Plan, step: Step, run: Run) -> str:
    """What is not installed, and the next step. Empty if anything else went wrong too."""
    if not run.status or plan.kind != "tests":
        return ""
    tree = run.locator.tree
    if option := _NO_PLUGIN.search(run.output):
        return _with_next_step(f"pytest-{_PLUGINS.get(option[1], 'django')}", step.folder, tree)
    modules = list(dict.fromkeys(_NO_MODULE.findall(run.output)))
    if not modules or not all(_is_to_be_installed(module, step.folder, tree) for module in modules):
        return ""
    results = step.read(run)
    if results and not all(_NO_MODULE.search(failure.message) for failure in results.failures):
        return ""
    # Without a report, only a run in which nothing passed is known to have no other failure.
    if results is None and re.search(r"\d+ (?:passed|failed)|failures=\d", run.output):
        return ""
    ran = f"; {results.passed:,} that can do without it passed" if results and results.passed else ""
    return _with_next_step(modules[0], step.folder, tree, ran)


def _is_to_be_installed(module: str, folder: str, tree: Tree) -> bool:
    """False for a misspelt import, and for a module that has been deleted."""
    if module in _RUNNERS or _is_own_package(module, folder, tree):
        return True
    if module in sys.stdlib_module_names or tree.named(f"{module}.py"):
        return False
    word = re.sub("[-_]", "[-_.]", _PACKAGES.get(module, module))
    manifests = (tree.text(above, name) for above in upwards(folder) for name in ("pyproject.toml", "setup.py"))
    # The project's own package, which is no longer where it was.
    if any(re.search(rf"\bname *= *[\"']{word}[\"']", text, re.IGNORECASE) for text in manifests):
        return False
    # A requirement opens a line or a string.
    requirement = re.compile(rf"(?:^\s*(?:- )?|[\"'])(?:py|python-|django-)?{word}(?![a-z_])", re.I | re.M)
    for above in upwards(folder):
        near = [*tree.directly_in(above), *tree.under(joined(above, "requirements"))]
        if any(requirement.search(tree.text(path)) for path in near if _LISTS.search(path)):
            return True
    homes = [tree.root / above for above in upwards(folder)]
    return any(map(manager_of, homes)) and not any(next(environments_of(home), None) for home in homes)


def _is_own_package(module: str, folder: str, tree: Tree) -> bool:
    """One that is there, but can be imported only once the project is installed."""
    return any(tree.has(above, f"src/{module}/__init__.py", f"{module}/__init__.py") for above in upwards(folder))


def _with_next_step(package: str, folder: str, tree: Tree, remark: str = "") -> str:
    for above in upwards(folder):
        where = f" in {above}" if above else ""
        if manager := manager_of(tree.root / above):
            exists = next(environments_of(tree.root / above), None)
            lack = "" if exists else f", and the project's {manager.name} environment was not found"
            return f"{package} is not installed{lack}{remark}. Run `{manager.install}`{where}."
    install = "pip install -e ." if _is_own_package(package, folder, tree) else ""
    step = f"Run `{install}`" if install else "Install the project's dependencies"
    return f"{package} is not installed{remark}. {step}, or set env.python in .jade/project.json."
