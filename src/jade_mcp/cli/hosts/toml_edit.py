"""Setting or removing one value in TOML, so that each comment stays above what it was written for."""

import contextlib
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import tomlkit


def put(text: str, keys: Sequence[Any], value: Any) -> str:
    """`text` with `value` at `keys`. All the keys but the last exist already."""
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
    parent = _parent(document, keys)
    old = parent.get(keys[-1])
    if isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
        # In place, which keeps the comments between its items.
        old.extend(value[len(old) :])
    else:
        parent[keys[-1]] = value
    return tomlkit.dumps(document)


def remove(text: str, keys: Sequence[Any]) -> str:
    """Whole statements go as lines, since tomlkit would take the comments below a table along with it."""
    kept: list[str] = []
    table: list[str] = []
    for statement, value in _statements(text):
        is_header = statement.lstrip().startswith("[")
        table = _path(value) if is_header else table
        path = table if is_header else [*table, *_path(value)]
        if not value or path[: len(keys)] != list(keys):
            kept.append(statement)
        elif is_header and kept[-1:] == ["\n"]:
            kept.pop()
    if "".join(kept) != text:
        return "".join(kept)
    document = tomlkit.parse(text)
    del _parent(document, keys)[keys[-1]]
    return tomlkit.dumps(document)


def _parent(document: Any, keys: Sequence[Any]) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document


def _statements(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each header, assignment, comment or blank line, with what it says alone. One may take several lines."""
    statement = ""
    for line in text.splitlines(keepends=True):
        statement += line
        with contextlib.suppress(tomllib.TOMLDecodeError):
            yield statement, tomllib.loads(statement)
            statement = ""


def _path(value: Any) -> list[str]:
    path = []
    while isinstance(value, dict) and len(value) == 1:
        [(name, value)] = value.items()
        path.append(name)
    return path
