"""A host's config file: read as people save it, changed only where asked, and never left half written."""

import contextlib
import copy
import json
import os
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

from jade_mcp.cli.hosts import yaml_edit
from jade_mcp.errors import BadConfig
from jade_mcp.workspace import jsonc, jsonc_edit

Keys = tuple[str, ...]

_BY_HAND = "Mend the file, or add by hand what `jade-mcp connect HOST --print` shows. Nothing was written."
_UNREADABLE = (ValueError, RecursionError, yaml.YAMLError, TOMLKitError, BadConfig)


class ConfigFormat(NamedTuple):
    """How to read one format, and how to set one value in it."""

    load: Callable[[str], Any]
    put: Callable[[str, Keys, Any], str]


def _load_yaml(text: str) -> Any:
    loaded = yaml.safe_load(text)
    return {} if loaded is None else loaded


def _put_toml(text: str, keys: Keys, value: Any) -> str:
    if isinstance(value, dict):
        # A new table goes last: tomlkit would put it between the next table and the comment above that.
        table = value
        for name in reversed(keys):
            table = {name: table}
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        with contextlib.suppress(tomllib.TOMLDecodeError):
            tomllib.loads(appended := text + gap + tomlkit.dumps(table))
            return appended
    document = tomlkit.parse(text)
    parent: Any = document
    for key in keys[:-1]:
        parent = parent[key]
    old = parent.get(keys[-1])
    if isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
        # In place, which keeps the comments between its items.
        old.extend(value[len(old) :])
        return tomlkit.dumps(document)
    parent[keys[-1]] = value
    return tomlkit.dumps(document)


JSON = ConfigFormat(partial(jsonc.loads, if_blank="{}"), partial(jsonc_edit.put, spread=True))
YAML = ConfigFormat(_load_yaml, yaml_edit.put)
TOML = ConfigFormat(tomllib.loads, _put_toml)


def _differences(have: dict[str, Any], want: dict[str, Any], above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in want.items():
        old = have.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            yield from _differences(old, value, (*above, key))
        elif isinstance(value, dict) and old is not None:
            raise ValueError(f"{'.'.join((*above, key))} should hold named settings, but holds a {type(old).__name__}")
        elif old != value:
            yield (*above, key), value


def merged(text: str, form: ConfigFormat, settings: dict[str, Any]) -> str:
    """`text` with `settings` laid over it. Reading the result back proves that nothing else changed."""
    expected = copy.deepcopy(form.load(text))
    for keys, value in list(_differences(expected, settings)):
        text = form.put(text, keys, value)
        parent = expected
        for key in keys[:-1]:
            # A copy, since a YAML alias shares its mapping with another place.
            parent[key] = dict(parent[key])
            parent = parent[key]
        parent[keys[-1]] = value
    if form.load(text) != expected:
        raise ValueError("its layout cannot be edited without changing other settings")
    return text


class ConfigFile:
    """One host's settings as they are on disk, and the way to add Jade to them."""

    def __init__(self, path: Path, form: ConfigFormat) -> None:
        self.path = path
        self._form = form
        try:
            if path.exists() and not path.is_file():
                raise BadConfig(f"{path} is not a regular file", _BY_HAND)
            data = path.read_bytes() if path.exists() else b""
            self._encoding = json.detect_encoding(data)
            text = data.decode(self._encoding, "surrogateescape")
        except (OSError, UnicodeError) as error:
            raise BadConfig(f"cannot read {path}: {getattr(error, 'strerror', error)}", _BY_HAND) from error
        self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self._text = text.replace(self._newline, "\n")
        try:
            self.settings = form.load(self._text)
        except _UNREADABLE as error:
            raise BadConfig(f"cannot parse {path}: {_reason(error)}", _BY_HAND) from error
        if not isinstance(self.settings, dict):
            raise BadConfig(f"cannot parse {path}: its top level should hold named settings", _BY_HAND)

    def liberties(self) -> list[str]:
        """What Jade reads past in this file, and a host may not."""
        encoding = {"utf-8": [], "utf-8-sig": ["a BOM"]}.get(self._encoding, ["UTF-16"])
        return [*encoding, *(jsonc.extensions(self._text) if self._form is JSON else ())]

    def with_settings(self, settings: dict[str, Any]) -> bytes | None:
        """The file's new content, or None if it has these settings already."""
        try:
            text = merged(self._text, self._form, settings)
            data = text.replace("\n", self._newline).encode(self._encoding, "surrogateescape")
        except _UNREADABLE as error:
            raise BadConfig(f"cannot add Jade to {self.path}: {_reason(error)}", _BY_HAND) from error
        if text == self._text:
            return None
        if self.path.exists() and not self.path.stat().st_mode & 0o222:
            raise BadConfig(f"{self.path} is read-only", _BY_HAND)
        return data

    def write(self, data: bytes) -> None:
        # Dotfile managers link these files: the link stays, and its target changes.
        target = Path(os.path.realpath(self.path))
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists() or target.stat().st_nlink > 1:
                target.write_bytes(data)
                return
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                draft = Path(scratch, target.name)
                draft.write_bytes(data)
                draft.chmod(target.stat().st_mode)
                draft.replace(target)
        except OSError as error:
            raise BadConfig(f"cannot write {self.path}: {error.strerror}", "Check its permissions.") from error


def _reason(error: Exception) -> str:
    """The fault and its place, without the source line that PyYAML quotes: config files hold keys."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} (line {error.problem_mark.line + 1})"
    return str(error)
