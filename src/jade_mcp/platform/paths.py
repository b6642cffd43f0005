"""Paths as names. Inside a workspace they are relative, use `/`, and the root is the empty string."""

import os
import posixpath
from pathlib import PurePath


def path_key(path: str | PurePath) -> str:
    """What to compare, or to key a table by, so that one file has one entry. Links must be resolved already."""
    spelling = os.fspath(path)
    return "" if spelling == "." else spelling


def is_under(path: str | PurePath, *folders: str | PurePath) -> bool:
    """Whether `path` is one of `folders`, or lies below one. All are relative, or all absolute; no disk is read."""
    key = path_key(path)
    return any(not top or key == top or key.startswith(top.rstrip("/") + "/") for top in map(path_key, folders))


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def joined(folder: str, *parts: str) -> str:
    whole = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if whole == "." else whole


def parents(path: str) -> list[str]:
    """The folders above a relative path, nearest first, ending with the root."""
    found = []
    while path:
        path = path.rpartition("/")[0]
        found.append(path)
    return found


def upwards(folder: str) -> list[str]:
    """The folder, then its parents."""
    return [folder, *parents(folder)]
