"""Modules in the Go module cache, at the version that `go.mod` requires."""

import contextlib
import os
import re
from pathlib import Path

import platformdirs

from jade_mcp.errors import Ambiguous, Unavailable
from jade_mcp.index.dependencies import Dependency, Dependent, Ecosystem
from jade_mcp.platform.paths import upwards

_MODULE = r"\w[\w.~-]*(?:/[\w~-][\w.~-]*)*"
_REQUIRED = re.compile(rf"^[ \t]*(?:require[ \t]+)?({_MODULE})[ \t]+(v[\w.+-]+)[ \t]*(?://.*)?$", re.MULTILINE)
_REPLACED = re.compile(rf"({_MODULE})(?:[ \t]+(v\S+))?[ \t]*=>[ \t]*(\S+)(?:[ \t]+(v[\w.+-]+))?")
_NOT_REQUIREMENTS = re.compile(r"^(?:exclude|retract)[ \t]*(?:\([^)]*\)|.*)", re.MULTILINE)


def locate(project: Dependent, name: str) -> Dependency | None:
    """By module path, or by its end (`gin`, `gin-gonic/gin`)."""
    modules = _modules(project)
    found = (
        [name] if name in modules else [each for each in modules if re.sub(r"/v\d+$", "", each).endswith(f"/{name}")]
    )
    if len(found) > 1:
        raise Ambiguous(f"{name} could be {' or '.join(found)}", "Send the whole module path.")
    if not found:
        return None
    source, version = modules[found[0]]
    if not version:
        raise Unavailable(f"go.mod replaces {found[0]} with the folder {source}", "Read it by its path.")
    folder = _cache() / re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", f"{source}@{version}")
    if not folder.is_dir():
        raise Unavailable(f"{source} {version} is not in the Go module cache", "Run `go mod download`.")
    return Dependency(found[0], version, folder)


def providing(project: Dependent, package: str) -> Dependency | None:
    modules = (each for each in upwards(package) if "/" in each)
    return next((found for module in modules if (found := locate(project, module))), None)


def _modules(project: Dependent) -> dict[str, tuple[str, str]]:
    modules: dict[str, tuple[str, str]] = {}
    for _, text in project.manifests("go.mod"):
        required = {name: (name, version) for name, version in _REQUIRED.findall(_NOT_REQUIREMENTS.sub("", text))}
        for name, only, source, version in _REPLACED.findall(re.sub(r"//.*", "", text)):
            if name in required and only in ("", required[name][1]):
                required[name] = source, version if re.fullmatch(_MODULE, source) else ""
        modules = required | modules
    return modules


def _cache() -> Path:
    settings: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        saved = (platformdirs.user_config_path("go", appauthor=False, roaming=True) / "env").read_text("utf-8")
        settings = dict(re.findall(r"^(\w+)=(.*)$", saved, re.MULTILINE))
    settings.update((key, value) for key, value in os.environ.items() if value)
    gopath = settings.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go"
    return Path(settings.get("GOMODCACHE") or Path(gopath, "pkg", "mod"))


ECOSYSTEM = Ecosystem("the Go module cache", "go", _modules, locate, providing)
