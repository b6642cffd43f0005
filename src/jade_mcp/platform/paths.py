"""Paths as names. Inside a workspace they are relative, use `/`, and the root is the empty string."""

import ntpath
import os
import posixpath
import re
import sys
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

WINDOWS = sys.platform == "win32"

_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE | re.DOTALL)
_NEVER_IN_A_NAME = re.compile(r'[<>:"|?*\x00-\x1f]')
_EXTENDED = "\\\\?\\"
# Windows' limit for a folder, which leaves room for a short name in it.
_LONGEST_PLAIN_PATH = 247


def slashed(path: str | PurePath) -> str:
    """With `/` between its names, whatever the system writes there."""
    spelling = os.fspath(path)
    if not WINDOWS:
        return spelling
    return spelling.replace("\\", "/").replace("//?/UNC/", "//").removeprefix("//?/")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or (WINDOWS and (path.startswith("\\") or bool(_DRIVE.match(path))))


def path_key(path: str | PurePath) -> str:
    """What to compare, or to key a table by. Links must be resolved already, and a relative path spelt as on disk."""
    spelling = os.fspath(path)
    if WINDOWS:
        spelling = slashed(spelling).lower() if is_absolute(spelling) else slashed(spelling)
    return "" if spelling == "." else spelling


def is_under(path: str | PurePath, *folders: str | PurePath) -> bool:
    """Whether `path` is one of `folders`, or lies below one. All are relative, or all absolute; no disk is read."""
    key = path_key(path)
    return any(not top or key == top or key.startswith(top.rstrip("/") + "/") for top in map(path_key, folders))


def relative(path: str, folder: str) -> str:
    """The way from `folder` to `path`. To another drive there is none, and the path comes back whole."""
    if WINDOWS and is_absolute(path):
        path, folder = slashed(path), slashed(folder)
        is_reachable = ntpath.splitdrive(path)[0].lower() == ntpath.splitdrive(folder)[0].lower()
        return slashed(ntpath.relpath(path, folder)) if is_reachable else path
    return posixpath.relpath(f"/{slashed(path)}", f"/{slashed(folder)}")


def joined(folder: str, *parts: str) -> str:
    system = ntpath if WINDOWS else posixpath
    whole = slashed(system.normpath(system.join(folder, *parts)))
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


def path_of_uri(uri: str) -> str:
    """The absolute path of a `file:` URI. Programs differ in what they escape, and in the case of a drive letter."""
    parts = urlsplit(uri)
    path = unquote(parts.path, errors="surrogateescape")
    if not WINDOWS:
        return path
    if _DRIVE.match(bare := (unquote(parts.netloc) + path).lstrip("/")):
        return slashed(bare[0].upper() + bare[1:])
    return slashed(f"//{parts.netloc}{path}" if parts.netloc not in ("", "localhost") else path)


def for_system(file: str | PurePath) -> str:
    """An absolute path in the form that a system call takes at any length."""
    spelling = os.fspath(file)
    if not WINDOWS or len(spelling) <= _LONGEST_PLAIN_PATH:
        return spelling
    whole = ntpath.normpath(slashed(spelling))
    return _EXTENDED + (f"UNC{whole[1:]}" if whole.startswith("\\\\") else whole)


def why_reserved(path: str) -> str:
    """Why the system has no file of such a name, and would open another in its place; empty if it may have one."""
    if not WINDOWS:
        return ""
    drive, rest = ntpath.splitdrive(slashed(path))
    if drive.startswith("//.") or (drive.endswith(":") and not rest.startswith("/")):
        return f"{drive} is not a folder"
    for name in rest.split("/"):
        if _DEVICE.fullmatch(name):
            return f"Windows keeps the name {name} for a device"
        if found := _NEVER_IN_A_NAME.search(name):
            return f"Windows allows no {found[0]!r} in a name"
        if name not in (".", "..") and name.endswith((".", " ")):
            return "Windows drops a dot or a space at the end of a name"
    return ""
