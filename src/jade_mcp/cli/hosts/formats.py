"""Changes to the text of a config in JSON, TOML or YAML. Reading each result back proves that nothing else changed."""

import copy
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import yaml

from jade_mcp.cli.hosts import toml_edit, yaml_edit
from jade_mcp.workspace import jsonc, jsonc_edit

# The way down to a value: a name for each table, and in JSON a position for each list.
Keys = tuple[str | int, ...]

_NOT_SAFE = "its layout cannot be edited without changing other settings"
_COMMENT_MARK = re.compile(r"//|/\*|#")


class ConfigFormat(NamedTuple):
    """How to read one format, and how to set and remove one value in it."""

    load: Callable[[str], Any]
    put: Callable[[str, Keys, Any], str]
    remove: Callable[[str, Keys], str]


def _load_yaml(text: str) -> Any:
    loaded = yaml.safe_load(text)
    return {} if loaded is None else loaded


def _put_json(text: str, keys: Keys, value: Any) -> str:
    return jsonc_edit.put(text, keys, value, spread=isinstance(value, dict) or isinstance(keys[-1], str))


JSON = ConfigFormat(partial(jsonc.loads, if_blank="{}"), _put_json, jsonc_edit.remove)
YAML = ConfigFormat(_load_yaml, yaml_edit.put, yaml_edit.remove)
TOML = ConfigFormat(tomllib.loads, toml_edit.put, toml_edit.remove)


def value_at(settings: Any, keys: Keys) -> Any:
    """None where there is none."""
    for key in keys:
        if isinstance(settings, list) and isinstance(key, int):
            settings = settings[key] if key < len(settings) else None
        else:
            settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def nested(keys: Keys, value: Any) -> Any:
    return {keys[0]: nested(keys[1:], value)} if keys else value


def differences(have: dict[str, Any], want: dict[str, Any], above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """The values to set, in order to lay `want` over `have`."""
    for key, value in want.items():
        old = have.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            yield from differences(old, value, (*above, key))
        elif isinstance(value, dict) and old is not None:
            raise ValueError(f"{dotted_name((*above, key))} should hold named settings, but holds a {_kind(old)}")
        elif old != value:
            yield (*above, key), value


def dotted_name(keys: Keys) -> str:
    return ".".join(str(key) if str(key).isidentifier() else json.dumps(key, ensure_ascii=False) for key in keys)


def with_value(text: str, form: ConfigFormat, keys: Keys, value: Any) -> str:
    """All the keys but the last exist already. A position past a list's end appends."""
    parent = _own_parent(expected := form.load(text), keys)
    if isinstance(parent, list) and keys[-1] == len(parent):
        parent.append(value)
    else:
        parent[keys[-1]] = value
    text = form.put(text, keys, value)
    if form.load(text) != expected:
        raise ValueError(_NOT_SAFE)
    return text


def without_value(text: str, form: ConfigFormat, keys: Keys) -> str:
    """The tables and lists that this empties go too, unless they hold a comment."""
    del _own_parent(expected := form.load(text), keys)[keys[-1]]
    text = form.remove(text, keys)
    for depth in range(len(keys) - 1, 0, -1):
        settings, above = form.load(text), keys[:depth]
        if value_at(settings, above):
            break
        if isinstance(parent := value_at(settings, above[:-1]), dict) and above[-1] in parent:
            tidied = form.remove(text, above)
            if len(_COMMENT_MARK.findall(tidied)) != len(_COMMENT_MARK.findall(text)):
                break
            text = tidied
    if _pruned(form.load(text), keys[:-1]) != _pruned(expected, keys[:-1]):
        raise ValueError(_NOT_SAFE)
    return text


def _kind(value: Any) -> str:
    return "string" if isinstance(value, str) else type(value).__name__


def _own_parent(settings: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        # A copy, since a YAML alias shares its mapping with another place.
        settings[key] = copy.copy(settings[key])
        settings = settings[key]
    return settings


def _pruned(settings: Any, keys: Keys) -> Any:
    """Without the empty tables on the way down `keys`, which each format spells in its own way, or leaves out."""
    if not keys or not isinstance(settings, dict) or keys[0] not in settings:
        return settings
    inner = _pruned(settings[keys[0]], keys[1:])
    return {**settings, keys[0]: inner} if inner else {key: it for key, it in settings.items() if key != keys[0]}
