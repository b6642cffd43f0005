"""A file's identity, metadata and lock, and writes that survive a power cut."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from jade_mcp.errors import Busy
from jade_mcp.platform.deadline import Deadline

_RETRY_SECONDS = 0.002


class Stamp(NamedTuple):
    """Tells one version of a file from the next. Unlike the modification time, the change time cannot be set back."""

    size: int
    modified: int
    changed: int
    inode: int


def stamp_of(path: str | Path, links_too: bool = False) -> Stamp | None:
    """None for all but a regular file, or with `links_too` a symlink."""
    try:
        info = os.lstat(path)
    except OSError:
        return None
    counts = stat.S_ISREG(info.st_mode) or (links_too and stat.S_ISLNK(info.st_mode))
    return Stamp(info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_ino) if counts else None


def identity_of(path: str | Path) -> tuple[int, int] | None:
    """The same for every name of one file, and different once another file has taken its place."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_dev, info.st_ino


def new_file_mode() -> int:
    """What `open` would give a new file. The umask cannot be read without setting it, so a probe stands in."""
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe").touch()
        return Path(folder, "probe").stat().st_mode
    return stat.S_IFREG | 0o644


def read_regular(file: str) -> bytes:
    """Neither follows a link nor waits on a pipe, should one have just taken the file's place."""
    with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as opened:
        return opened.readall()


def write_replacement(file: Path, temporary: Path, data: bytes, mode: int) -> bool:
    """Write `temporary`, to be renamed over `file`. False, with nothing made, if `file` must be written in place."""
    old = os.lstat(file) if stamp_of(file) else None
    # A rename would cut the file from its other names, and needs a writable folder.
    if old and (old.st_nlink > 1 or not os.access(file.parent, os.W_OK)):
        return False
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        if old and not _inherit(descriptor, file, old):
            os.unlink(temporary)
            return False
        _fill(descriptor, data, mode)
    finally:
        os.close(descriptor)
    return True


def write_in_place(file: Path, data: bytes, mode: int) -> None:
    descriptor = os.open(file, os.O_WRONLY | os.O_NOFOLLOW)
    try:
        _fill(descriptor, data, mode)
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def _inherit(descriptor: int, file: Path, old: os.stat_result) -> bool:
    """Give the new file the old one's owner and extended attributes; False if the owner cannot be kept."""
    new = os.fstat(descriptor)
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.fchown(descriptor, old.st_uid, old.st_gid)
    except PermissionError:
        return False
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(file):
                with suppress(OSError):
                    os.setxattr(descriptor, name, os.getxattr(file, name))
    return True


def _fill(descriptor: int, data: bytes, mode: int) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
    os.ftruncate(descriptor, len(data))
    if os.fstat(descriptor).st_mode != mode:
        os.fchmod(descriptor, stat.S_IMODE(mode))
    os.fsync(descriptor)


@contextmanager
def locked(file: Path, deadline: Deadline) -> Iterator[None]:
    """Not re-entrant. Raises `Busy` if another holds it past the deadline, `OSError` if it cannot be made."""
    from filelock import FileLock, Timeout

    # Earlier releases wait on this very file with flock, so it must never be removed or replaced.
    lock = FileLock(file, mode=0o600, preserve_lock_file=True)

    def attempt(seconds: float) -> bool:
        with suppress(Timeout):
            lock.acquire(seconds, _RETRY_SECONDS)
        return lock.is_locked

    if not deadline.wait(attempt):
        raise Busy(
            f"another Jade has held the lock {file} for {deadline.seconds:g} s",
            "Repeat the call; if it fails again, that process is stuck and must be ended.",
        )
    try:
        yield
    finally:
        lock.release()
