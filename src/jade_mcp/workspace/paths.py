"""Confines callers' paths to the root."""

import os
import unicodedata
from pathlib import Path

from jade_mcp.errors import BadArgument, Forbidden
from jade_mcp.platform.paths import is_under
from jade_mcp.workspace.text import printable

_LONGEST_PATH = 4096
_LONGEST_NAME = 255


def confine(root: Path, path: str, follow_link: bool = True) -> str:
    """`path` relative to the root with symlinks resolved; empty for the root itself. It need not exist."""
    if not _is_a_path(path):
        raise BadArgument(f"{path[:80]!r} is not a path")
    top = str(root)
    whole = os.path.join(top, path)
    if not os.path.lexists(whole):
        whole = _respelt(top, path) or whole
    folder, name = os.path.split(whole)
    keep_name = not follow_link and name not in ("", ".", "..")
    real = os.path.join(os.path.realpath(folder), name) if keep_name else os.path.realpath(whole)
    if not is_under(real, top):
        linked = is_under(os.path.normpath(whole), top)
        raise Forbidden(
            f"{path} {'is a link that leads' if linked else 'is'} outside the root", f"Use a path inside {root}."
        )
    return real[len(top) :].lstrip("/")


def check_writable_name(path: str) -> None:
    # macOS ignores case in names, and some invisible characters too.
    visible = "".join(character for character in path if unicodedata.category(character) != "Cf")
    if ".git" in visible.casefold().split("/"):
        raise Forbidden(f"{path} is under .git, which Jade never writes")


def _is_a_path(path: str) -> bool:
    try:
        encoded = os.fsencode(path)
    except UnicodeEncodeError:
        return False
    longest = max(map(len, encoded.split(b"/")))
    return b"\0" not in encoded and len(encoded) <= _LONGEST_PATH and longest <= _LONGEST_NAME


def _respelt(top: str, path: str) -> str | None:
    """The one existing file that `path` stands for: as a reply printed it, or in another Unicode form."""
    if path.isascii():
        return None
    current = "/" if os.path.isabs(path) else top
    for part in filter(None, path.split("/")):
        if not os.path.lexists(os.path.join(current, part)):
            try:
                alike = [name for name in os.listdir(current) if _appearance(name) == _appearance(part)]
            except OSError:
                return None
            if len(alike) != 1:
                return None
            part = alike[0]
        current = os.path.join(current, part)
    return current


def _appearance(name: str) -> str:
    return unicodedata.normalize("NFC", printable(name))
