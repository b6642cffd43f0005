"""Confines callers' paths to the root."""

import os
import posixpath
import unicodedata
from pathlib import Path

from jade_mcp.errors import BadArgument, Forbidden
from jade_mcp.platform.files import exists, is_link
from jade_mcp.platform.paths import WINDOWS, is_absolute, is_under, slashed, why_reserved
from jade_mcp.platform.spelling import spelling_under, spelt_as_on_disk, without_links
from jade_mcp.workspace.text import printable

_LONGEST_PATH = 4096
_LONGEST_NAME = 255


def confine(root: Path, path: str, follow_link: bool = True) -> str:
    """Relative to the root, with symlinks resolved and spelt as on disk; empty for the root. It need not exist."""
    if not _is_a_path(path):
        raise BadArgument(f"{path[:80]!r} is not a path")
    if reserved := why_reserved(path):
        raise BadArgument(f"{path[:80]!r} cannot be a file's path: {reserved}")
    top = slashed(root)
    whole = slashed(os.path.join(top, path))
    if not exists(whole):
        whole = _respelt(top, path) or whole
    folder, name = os.path.split(whole)
    # On Windows, resolving is also what turns a short name such as `SECRET~1` into the file's own.
    keep_name = not follow_link and name not in ("", ".", "..") and (not WINDOWS or is_link(whole))
    real = posixpath.join(without_links(folder), name) if keep_name else without_links(whole)
    spelling = spelling_under(root)
    if not is_under(real, top) and not spelling.is_exact:
        real = spelt_as_on_disk(real)
    if not is_under(real, top):
        linked = is_under(os.path.normpath(whole), top)
        raise Forbidden(
            f"{path} {'is a link that leads' if linked else 'is'} outside the root", f"Use a path inside {root}."
        )
    return spelling.on_disk(real[len(top) :].lstrip("/"))


def refuse_if_behind_link(root: Path, path: str) -> None:
    """For a path resolved earlier: behind a folder that has since become a link, the file is another one."""
    if not spelling_under(root).same(confine(root, path, follow_link=False), path):
        raise Forbidden(f"{path} now lies behind a symlink")


def check_writable_name(path: str) -> None:
    # macOS ignores case in names, and some invisible characters too. Windows has a short name for `.git`.
    visible = "".join(character for character in path if unicodedata.category(character) != "Cf")
    if not {".git", "git~1"}.isdisjoint(visible.casefold().split("/")):
        raise Forbidden(f"{path} is under .git, which Jade never writes")


def _is_a_path(path: str) -> bool:
    try:
        encoded = os.fsencode(path)
    except UnicodeEncodeError:
        return False
    longest = max(map(len, os.fsencode(slashed(path)).split(b"/")))
    return b"\0" not in encoded and len(encoded) <= _LONGEST_PATH and longest <= _LONGEST_NAME


def _respelt(top: str, path: str) -> str | None:
    """The one existing file that `path` stands for: as a reply printed it, or in another Unicode form."""
    if path.isascii():
        return None
    current = "/" if is_absolute(path) else top
    for part in Path(path).parts:
        if not os.path.lexists(os.path.join(current, part)):
            try:
                alike = [name for name in os.listdir(current) if _appearance(name) == _appearance(part)]
            except OSError:
                return None
            if len(alike) != 1:
                return None
            part = alike[0]
        current = os.path.join(current, part)
    return slashed(current)


def _appearance(name: str) -> str:
    return unicodedata.normalize("NFC", printable(name))
