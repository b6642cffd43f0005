"""Reading many listed files quickly, without the bookkeeping of `Workspace.read`."""

import os
import stat

from jade_mcp import limits
from jade_mcp.platform.paths import is_under

# Equal stamps mean an unchanged file. A hash of integers is the same in every process.
Stamp = int
MISSING: Stamp = 0


def stamp(root: str, path: str) -> Stamp:
    try:
        return _stamp_of(os.stat(f"{root}/{path}"))
    except OSError:
        return MISSING


def read(root: str, path: str) -> tuple[Stamp, bytes | None]:
    """The file's bytes, or None if it is gone, unreadable, too big, not a plain file or a link that leaves the root."""
    try:
        descriptor = _open(root, path)
    except OSError:
        return stamp(root, path), None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limits.FILE_BYTES:
            return _stamp_of(status), None
        return _stamp_of(status), os.read(descriptor, status.st_size + 1)
    except OSError:
        return MISSING, None
    finally:
        os.close(descriptor)


def _open(root: str, path: str) -> int:
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW
    try:
        return os.open(f"{root}/{path}", flags)
    except OSError:
        target = os.path.realpath(f"{root}/{path}")
        if not is_under(target, root):
            raise
        return os.open(target, flags)


def _stamp_of(status: os.stat_result) -> Stamp:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
