"""Reads a file that only its owner may read."""

import errno
import os
import stat
import sys
from pathlib import Path

from jade_mcp.platform.files import is_link, open_regular


def read_private(file: Path, most_bytes: int) -> bytes:
    """Raises OSError. The open file is what is checked, so no other can take its place meanwhile."""
    if is_link(file):
        raise OSError(errno.ELOOP, "it is a link")
    descriptor = open_regular(str(file))
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        # Windows has neither: a file inherits the access list of its folder.
        if sys.platform != "win32":
            if info.st_uid != os.geteuid():
                raise OSError(errno.EPERM, "another user owns it")
            if (mode := stat.S_IMODE(info.st_mode)) != 0o600:
                raise OSError(errno.EPERM, f"its mode is {mode:04o}")
        if info.st_size > most_bytes:
            raise OSError(errno.EFBIG, f"it is larger than {most_bytes:,} bytes")
        return os.read(descriptor, most_bytes)
    finally:
        os.close(descriptor)
