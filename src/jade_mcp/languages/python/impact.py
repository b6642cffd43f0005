"""What a change to a Python file reaches, beyond the files that import it."""

import posixpath
import re

from jade_mcp.checks.impact import Dependents, ImpactRule, ImpactWalk
from jade_mcp.checks.project import Project
from jade_mcp.checks.tree import stem
from jade_mcp.index.roles import is_test
from jade_mcp.platform.paths import parents

_DJANGO_SETTINGS = r"(?m)^(INSTALLED_APPS|ROOT_URLCONF)\b|\bsettings\.configure\("
_DJANGO_LOADS = re.compile(
    r"(?:^|/)(?:(?:models|apps|admin|\w*settings\w*)(?:\.py$|/)|(?:migrations|templatetags)/\w+\.py$)"
)
# What Django loads only for the tests that ask for it, and how a test asks.
_DJANGO_ON_REQUEST = (
    (
        re.compile(r"(?:^|/)\w*urls\w*(?:\.py$|/)"),
        r"(?i)client|\b(reverse|resolve|live_server)|\{% url",
        "requests a page of",
    ),
    (re.compile(r"/management/commands/"), r"\b(call_command|execute_from_command_line)\b", "may call the command"),
)


class PythonImpact(ImpactRule):
    """Follows imports, and what pytest, doctest and Django load without one."""

    suffixes = (".py",)
    folder_stems = ("__init__", "__main__")
    starts_programs = r"\b(subprocess|runpy|pytester)\b|\bos\.system\("
    loads_by_name = r"\b(import_module|__import__|walk_packages|iter_modules|spec_from_file_location|entry_points)\b"

    def users(self, path: str, owner: Project, walk: ImpactWalk) -> Dependents:
        yield from super().users(path, owner, walk)
        folder, name = posixpath.split(path)
        if name == "conftest.py":
            yield from ((other, "runs under") for other in walk.tree.under(folder) if walk.survey.is_test(other))
        # Importing any module of a package first runs the package's own file, with all that it imports.
        if name == "__init__.py":
            yield from ((other, "is in the package of") for other in walk.tree.under(folder, ".py"))
        module = re.escape(posixpath.basename(folder) if name == "__init__.py" else stem(path))
        for other in filter(walk.survey.is_test, walk.matching(r">>> +(from|import) ", owner)):
            if re.search(rf">>> +(?:from|import) .*\b{module}\b", walk.tree.text(other)):
                yield other, "has an example that imports"
        if owner not in walk.whole and (settings := walk.matching(_DJANGO_SETTINGS, owner)):
            yield from _through_django(path, module, settings, owner, walk)


def _through_django(path: str, module: str, settings: list[str], owner: Project, walk: ImpactWalk) -> Dependents:
    for pattern, asks, how in _DJANGO_ON_REQUEST:
        if pattern.search(path):
            yield from ((other, how) for other in walk.matching(asks, owner) if _is_test_code(other, walk))
            return
    if walk.is_only_a_test(path):
        return
    package = re.escape(posixpath.basename(posixpath.dirname(path.removesuffix("/__init__.py"))))
    named = re.compile(rf"[\"'](?:(?:\w+\.)*{package}\.)?{module}(?:\.\w+)?[\"']")
    in_settings = path in settings or any(named.search(walk.tree.text(other)) for other in settings)
    if not (in_settings or _DJANGO_LOADS.search(path)):
        return
    # An app inside the tests' folder exists for the tests beside it.
    apps = [folder for folder in parents(path) if is_test(folder)]
    if apps and not in_settings and (tests := list(filter(walk.survey.is_test, walk.tree.under(apps[-1])))):
        yield from ((other, "is in the app of") for other in tests)
    else:
        walk.whole.setdefault(owner, f"Django loads {path} for every test")


def _is_test_code(path: str, walk: ImpactWalk) -> bool:
    return is_test(path) or walk.survey.is_test(path)
