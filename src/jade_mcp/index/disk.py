"""Reading many listed files quickly, without the bookkeeping of `Workspace.read`."""

import os
import stat

from jade_mcp import limits
from jade_mcp.platform.files import change_time, open_regular
from jade_mcp.platform.paths import for_system, is_under

# Equal stamps mean an unchanged file. A hash of integers is the same in every process.
Stamp = int
MISSING: Stamp = 0


def stamp(root: str, path: str) -> Stamp:
    try:
        return _stamp_of(os.stat(for_system(f"{root}/{path}")))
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
    try:
        return open_regular(f"{root}/{path}")
    except OSError:
        target = os.path.realpath(f"{root}/{path}")
        if not is_under(target, root):
            raise
        return open_regular(target)


def _stamp_of(status: os.stat_result) -> Stamp:
    return hash((status.st_mtime_ns, change_time(status), status.st_size, status.st_ino))
