"""Packages in the project's virtual environment. The interpreter is never started to ask."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname

from jade_mcp.index.dependencies import Dependency, Dependent, Ecosystem
from jade_mcp.languages.python.places import project_interpreter
from jade_mcp.platform.paths import is_under

_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")


def names(project: Dependent) -> Iterator[str]:
    return (_name_and_version(info)[0] for site in _sites(project) for info in site.glob("*.dist-info"))


def locate(project: Dependent, name: str) -> Dependency | None:
    """A distribution that is more than one package of its name has its paths as installed; a package, from inside."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        return None
    for site in _sites(project):
        installed = {info: _files(info) for info in sorted(site.glob("*.dist-info"))}
        for info, files in installed.items():
            modules = [path for path in files if path.endswith(".py")]
            beyond = not modules or any(not path.startswith(f"{name}/") for path in modules)
            if f"{name}.py" in files or (files and beyond and _is_called(info, name)):
                held = [path for path in files if _is_within(site / path, site)]
                return Dependency(name, _name_and_version(info)[1], site, held)
        # Several distributions fill a namespace package.
        inside = {
            path[len(name) + 1 :]: info
            for info, files in installed.items()
            for path in files
            if path.startswith(f"{name}/")
        }
        if inside and _is_within(site / name, site):
            versions = sorted({_name_and_version(info)[1] for info in set(inside.values())})
            return Dependency(name, ",".join(versions), site / name, list(inside))
    return None


def _sites(project: Dependent) -> list[Path]:
    folders = dict.fromkeys(["", *(dirname(path) for name in _MANIFESTS for path, _ in project.manifests(name))])
    prefixes = [
        interpreter.parent.parent
        for folder in folders
        if (interpreter := project_interpreter(project.programs, folder))
    ]
    return list(dict.fromkeys(site for prefix in prefixes for site in sorted(prefix.glob("lib/*/*-packages"))))


def _name_and_version(info: Path) -> tuple[str, str]:
    name, _, version = info.stem.partition("-")
    return name, version


def _is_called(info: Path, name: str) -> bool:
    return re.sub(r"[-_.]+", "_", name).lower() == re.sub(r"[-_.]+", "_", _name_and_version(info)[0]).lower()


def _is_within(path: Path, site: Path) -> bool:
    return is_under(path.resolve(), site.resolve())


def _files(info: Path) -> list[str]:
    try:
        rows = list(csv.reader((info / "RECORD").read_text(errors="replace").split("\n")))
    except (OSError, csv.Error):
        return []
    listed = (row[0] for row in rows if row and not row[0].endswith(".pyc"))
    return [path for path in listed if not path.startswith(("/", info.name)) and ".." not in path.split("/")]


ECOSYSTEM = Ecosystem(
    "the virtual environment",
    "python",
    names,
    locate,
    lambda project, module: locate(project, module.partition(".")[0]),
)
