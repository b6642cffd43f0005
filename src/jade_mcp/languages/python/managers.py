"""Where each environment manager keeps a project's environment.

The place is worked out from the disk. To ask the manager would be slow, and would load the repository's own plugins.
"""

import base64
import hashlib
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jade_mcp.platform.paths import is_under

_CONDA_FILES = ("environment.yml", "environment.yaml")
_CONDA_HOMES = (".conda", "miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".local/share/mamba")


class Manager(NamedTuple):
    """A tool that makes environments, the files that show that a project uses it, and how to fill one."""

    name: str
    files: tuple[str, ...]
    install: str  # `{file}` is the one of `files` that the project has
    homes: Callable[[Path], Iterable[Path]]
    table: str = ""  # in pyproject.toml, the beginning of a heading that shows the same


def environments_of(folder: Path) -> Iterator[Path]:
    """The environments that were made for this very folder, the likeliest first."""
    homes = [folder / ".venv", folder / "venv", folder / "env"]
    yield from (home for home in homes if _is_environment(home) or (home.name == ".venv" and home.is_dir()))
    if any((folder / name).exists() for name in ("pyproject.toml", "Pipfile", "hatch.toml", *_CONDA_FILES)):
        yield from filter(_is_environment, (home for manager in _MANAGERS for home in manager.homes(folder)))


def manager_of(folder: Path) -> Manager | None:
    """The one that the project's files name, with its `install` made out for them."""
    pyproject = _text(folder / "pyproject.toml")
    for manager in _MANAGERS:
        file = next((name for name in manager.files if (folder / name).exists()), "")
        if file or (manager.table and manager.table in pyproject):
            return manager._replace(install=manager.install.format(file=file))
    return None


def _is_environment(home: Path) -> bool:
    return os.path.exists(home / "pyvenv.cfg") or os.path.exists(home / "conda-meta")


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _setting(file: Path, *keys: str) -> str:
    """A text in a TOML file; empty if it is not there."""
    try:
        value: Any = tomllib.loads(_text(file))
        for key in keys:
            value = value[key]
    except (ValueError, KeyError, TypeError):
        return ""
    return value if isinstance(value, str) else ""


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _path(folder: Path, text: str | Path) -> Path:
    return folder / os.path.expanduser(text)


def _digest(path: str | Path) -> str:
    """Poetry, Pipenv and Hatch all name an environment by this digest of a path."""
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _poetry(folder: Path) -> list[Path]:
    import platformdirs

    user = Path(_variable("POETRY_CONFIG_DIR") or platformdirs.user_config_path("pypoetry")) / "config.toml"

    def setting(variable: str, *keys: str) -> str:
        return _variable(variable) or _setting(folder / "poetry.toml", *keys) or _setting(user, *keys)

    cache = setting("POETRY_CACHE_DIR", "cache-dir") or platformdirs.user_cache_dir("pypoetry")
    chosen = setting("POETRY_VIRTUALENVS_PATH", "virtualenvs", "path") or "{cache-dir}/virtualenvs"
    store = _path(folder, chosen.replace("{cache-dir}", cache).replace("{project-dir}", str(folder)))

    def is_not_in_use(home: Path) -> bool:
        name, _, version = home.name.rpartition("-py")
        return version != _setting(store / "envs.toml", name, "minor")

    return sorted(sorted(store.glob(f"*-{_digest(folder.resolve())}-py*"), reverse=True), key=is_not_in_use)


def _pipenv(folder: Path) -> list[Path]:
    usual = Path(_variable("XDG_DATA_HOME") or "~/.local/share", "virtualenvs")
    store = _path(folder, _variable("WORKON_HOME") or usual)
    if not (folder / "Pipfile").exists():
        return []
    if name := _text(folder / ".venv").strip() or _variable("PIPENV_CUSTOM_VENV_NAME"):
        return [_path(folder, name) if "/" in name else store / name]
    return sorted(store.glob(f"*-{_digest(folder.resolve() / 'Pipfile')}*"))


def _pdm(folder: Path) -> list[Path]:
    python = _text(folder / ".pdm-python").strip()
    return [_path(folder, python).parent.parent] if python else []


def _hatch(folder: Path) -> list[Path]:
    """Those that are meant for tests come before the default one."""
    import platformdirs

    user = Path(_variable("HATCH_CONFIG") or platformdirs.user_config_path("hatch") / "config.toml")
    data = _variable("HATCH_DATA_DIR") or _setting(user, "dirs", "data") or platformdirs.user_data_dir("hatch")
    store = _path(folder, _setting(user, "dirs", "env", "virtual") or Path(data, "env", "virtual"))
    chosen = [
        _setting(folder / "hatch.toml", "envs", name, "path")
        or _setting(folder / "pyproject.toml", "tool", "hatch", "envs", name, "path")
        for name in ("test", "default")
        if (folder / "hatch.toml").exists() or "[tool.hatch.envs" in _text(folder / "pyproject.toml")
    ]
    homes = [_path(folder, path) for path in chosen if path]
    digest = _digest(str(folder.resolve()).casefold() if sys.platform == "darwin" else folder.resolve())
    if is_under(store, folder):
        projects = [(store, _setting(folder / "pyproject.toml", "project", "name"))]
    else:
        projects = [(place, place.parent.name) for place in store.glob(f"*/{digest}")]
    for place, default in projects:
        for_tests = [*sorted(place.glob("test*"), reverse=True), *sorted(place.glob("hatch-test*"), reverse=True)]
        homes += [home for home in for_tests if not home.name.endswith("-build")] + [place / default]
    return homes


def _uv(folder: Path) -> list[Path]:
    chosen = _variable("UV_PROJECT_ENVIRONMENT")
    return [folder / chosen] if chosen and (folder / "uv.lock").exists() else []


def _conda(folder: Path) -> list[Path]:
    text = "\n".join(_text(folder / name) for name in _CONDA_FILES)
    given = dict(re.findall(r"^(name|prefix): *['\"]?([^\s'\"#]+)", text, re.MULTILINE))
    homes = [folder / ".conda", folder / "envs"] if text.strip() else []
    if name := given.get("name"):
        stores = [*_variable("CONDA_ENVS_PATH").split(os.pathsep), *_variable("CONDA_ENVS_DIRS").split(os.pathsep)]
        roots = [_variable("MAMBA_ROOT_PREFIX"), _variable("CONDA_EXE").rpartition("/bin/")[0], "/opt/conda"]
        stores += [f"{root}/envs" for root in (*roots, *(f"~/{home}" for home in _CONDA_HOMES)) if root]
        homes += [_path(folder, store) / name for store in stores if store]
        # Every kind of conda lists here what it has made.
        made = _text(_path(folder, "~/.conda/environments.txt")).split("\n")
        homes += [home for home in map(Path, made) if home.name == name]
    return homes + ([_path(folder, given["prefix"])] if "prefix" in given else [])


_MANAGERS = (
    Manager("uv", ("uv.lock",), "uv sync", _uv),
    Manager("Poetry", ("poetry.lock", "poetry.toml"), "poetry install", _poetry, "[tool.poetry"),
    Manager("Pipenv", ("Pipfile",), "pipenv install --dev", _pipenv),
    Manager("PDM", ("pdm.lock", ".pdm-python"), "pdm install", _pdm, "[tool.pdm.dev-dependencies"),
    Manager("Hatch", ("hatch.toml",), "hatch env create", _hatch, "[tool.hatch.envs"),
    Manager("conda", _CONDA_FILES, "conda env update -f {file}", _conda),
)
