"""Paths as names. Inside a workspace they are relative, use `/`, and the root is the empty string."""

import posixpath


def is_under(path: str, *folders: str) -> bool:
    """Whether `path` is one of `folders`, or lies below one."""
    return any(not folder or path == folder or path.startswith(folder + "/") for folder in folders)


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
