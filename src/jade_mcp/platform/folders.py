"""What kind of folder a root is, and whether it is still the same one."""

import os
import re
from contextlib import suppress
from pathlib import Path

from jade_mcp.platform.files import identity_of


def is_too_wide(folder: Path) -> bool:
    """Whether it is the top of a disk or the user's home, which only the user may choose as a root."""
    return folder == folder.parent or str(folder) == os.path.realpath(os.path.expanduser("~"))


def is_worktree(folder: Path) -> bool:
    """Whether this is a linked worktree, which is another checkout and no part of the one around it."""
    marker = folder / ".git"
    try:
        return marker.is_file() and re.search(rb"/worktrees/[^/]+/?\s*\Z", marker.read_bytes()) is not None
    except OSError:
        return False


class HeldFolder:
    """A folder as it was when this was made."""

    def __init__(self, path: Path) -> None:
        self._path, self._identity = path, identity_of(path)
        self._descriptors: list[int] = []
        # While it is open, its inode cannot pass to a new folder. Windows opens no folder, and reuses no id.
        with suppress(OSError):
            self._descriptors.append(os.open(path, os.O_RDONLY))

    @property
    def is_replaced(self) -> bool:
        return identity_of(self._path) not in (None, self._identity)

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())
