"""A file's identity, metadata and lock, and writes that survive a power cut."""

import errno
import os
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from jade_mcp.errors import Busy
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.metadata import open_heir
from jade_mcp.platform.paths import WINDOWS, for_system

_RETRY_SECONDS = 0.002
# Long enough for a virus scanner or an indexer to let go of a file.
_IN_USE_SECONDS = 1

if sys.platform == "win32":
    BINARY = _ITSELF = os.O_BINARY
else:
    BINARY, _ITSELF = 0, os.O_NOFOLLOW | os.O_NONBLOCK


class Stamp(NamedTuple):
    """Tells one version of a file from the next. Unlike the modification time, the change time cannot be set back."""

    size: int
    modified: int
    changed: int
    inode: int


def stamp_of(path: str | Path, links_too: bool = False) -> Stamp | None:
    """None for all but a regular file, or with `links_too` a symlink."""
    try:
        info = os.lstat(for_system(path) if WINDOWS else path)
    except OSError:
        return None
    counts = stat.S_ISREG(info.st_mode) or (links_too and stat.S_ISLNK(info.st_mode))
    return Stamp(info.st_size, info.st_mtime_ns, change_time(info), info.st_ino) if counts else None


def change_time(info: os.stat_result) -> int:
    """Windows gives the time of a file's making in its place."""
    if WINDOWS:
        return max(info.st_mtime_ns, getattr(info, "st_birthtime_ns", info.st_ctime_ns))
    return info.st_ctime_ns


def mode_of(info: os.stat_result) -> int:
    """On Windows, `stat` makes up the right to run a file from its name."""
    return info.st_mode & ~0o111 if WINDOWS else info.st_mode


def exists(path: str | Path) -> bool:
    """A link counts, wherever it leads."""
    return os.path.lexists(for_system(path))


def is_link(path: str | Path) -> bool:
    """A symlink, or a junction, which is Windows' other link to a folder."""
    try:
        info = os.lstat(for_system(path))
    except OSError:
        return False
    if sys.platform == "win32" and info.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(info.st_mode)


def is_real_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not (WINDOWS and is_link(entry.path))


def may_access(path: str | Path, rights: int) -> bool:
    return os.access(for_system(path), rights)


def identity_of(path: str | Path) -> tuple[int, int] | None:
    """The same for every name of one file, and different once another file has taken its place."""
    try:
        info = os.stat(for_system(path))
    except OSError:
        return None
    return info.st_dev, info.st_ino


def new_file_mode() -> int:
    """What `open` would give a new file. The umask cannot be read without setting it, so a probe stands in."""
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe").touch()
        return Path(folder, "probe").stat().st_mode
    return stat.S_IFREG | 0o644


def open_regular(file: str) -> int:
    """To read bytes. Neither follows a link nor waits on a pipe, should one have just taken the file's place."""
    if WINDOWS and is_link(file):
        raise OSError(errno.ELOOP, "it is a link", file)
    return os.open(for_system(file), os.O_RDONLY | _ITSELF)


def read_regular(file: str) -> bytes:
    with open(open_regular(file), "rb", buffering=0) as opened:
        return opened.readall()


def write_replacement(file: Path, temporary: Path, data: bytes, mode: int) -> bool:
    """Write `temporary`, to be renamed over `file`. False, with nothing made, if `file` must be written in place."""
    old = os.lstat(for_system(file)) if stamp_of(file) else None
    # A rename would cut the file from its other names, and needs a writable folder.
    if old and (old.st_nlink > 1 or not may_access(file.parent, os.W_OK)):
        return False
    if old is None:
        write_new(temporary, data, mode)
    elif (descriptor := open_heir(for_system(file), for_system(temporary), old)) is None:
        return False
    else:
        _fill(descriptor, temporary, data, mode)
    return True


def write_new(file: Path, data: bytes, mode: int) -> None:
    _fill(os.open(for_system(file), os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, 0o600), file, data, mode)


def write_in_place(file: Path, data: bytes, mode: int) -> None:
    _fill(os.open(for_system(file), os.O_WRONLY | _ITSELF), file, data, mode)


def replace(source: Path, target: Path) -> None:
    _once_free(lambda: os.replace(for_system(source), for_system(target)))


def remove(file: Path) -> None:
    # Windows removes no file that is read-only.
    if WINDOWS and stamp_of(file):
        os.chmod(for_system(file), 0o600)
    _once_free(lambda: os.unlink(for_system(file)))


def sync_folder(folder: Path) -> None:
    if WINDOWS:
        return  # It has no such call, and journals the changes to a folder itself.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def _once_free(change: Callable[[], None]) -> None:
    """Windows refuses to replace or remove a file that another program has open."""
    began = time.monotonic()
    while True:
        try:
            return change()
        except PermissionError as error:
            if not WINDOWS:
                raise
            if (waited := time.monotonic() - began) > _IN_USE_SECONDS:
                cause = "another program has it open, or access is denied"
                raise PermissionError(error.errno, cause, error.filename) from error
            time.sleep(_RETRY_SECONDS + waited / 8)


def _fill(descriptor: int, file: Path, data: bytes, mode: int) -> None:
    """Also closes the descriptor."""
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        os.ftruncate(descriptor, len(data))
        if os.fstat(descriptor).st_mode != mode:
            os.chmod(for_system(file) if WINDOWS else descriptor, stat.S_IMODE(mode))
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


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
