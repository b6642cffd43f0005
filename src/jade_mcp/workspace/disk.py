"""Reading one file's state, and the steps that change it."""

import contextlib
import errno
import hashlib
import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import Forbidden, OverLimit


@dataclass(frozen=True)
class FileState:
    """A regular file's bytes, or a symlink's target. `mode` is the whole `st_mode`."""

    data: bytes
    mode: int

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


@dataclass(frozen=True)
class Change:
    """None is a file that does not exist."""

    path: str
    before: FileState | None
    after: FileState | None


def read_state(root: Path, path: str) -> FileState | None:
    """Does not follow a final symlink, and never opens a pipe or a device."""
    file = f"{root}/{path}"
    try:
        info = os.lstat(file)
        if stat.S_ISLNK(info.st_mode):
            return FileState(os.fsencode(os.readlink(file)), stat.S_IFLNK)
        if not stat.S_ISREG(info.st_mode):
            kind = "a folder" if stat.S_ISDIR(info.st_mode) else "a pipe, socket or device"
            raise Forbidden(f"{path or '.'} is {kind}, not a file")
        check_size(path, info.st_size)
        with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as opened:
            return FileState(opened.readall(), info.st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Forbidden(f"cannot read {path[:200]}: {error.strerror}") from None


def check_size(path: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise OverLimit(f"{path} is {size:,} bytes; the limit is {limits.FILE_BYTES // limits.MB} MB")


def new_file_mode() -> int:
    """What `open` would give a new file. The umask cannot be read without setting it, so a probe stands in."""
    import tempfile

    with contextlib.suppress(OSError, IndexError):
        return stat.S_IFREG | 0o666 & ~int(Path("/proc/self/status").read_text().split("Umask:")[1].split()[0], 8)
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe").touch()
        return Path(folder, "probe").stat().st_mode
    return stat.S_IFREG | 0o644


def stage(file: Path, state: FileState | None, temporary: Path) -> bool:
    """Prepare the new version beside the file. False if it will be written in place, or is a deletion."""
    if state is None:
        return False
    if state.is_link:
        os.symlink(os.fsdecode(state.data), temporary)
        return True
    old = _regular(file)
    # A rename would cut the file from its other names, and needs a writable folder.
    if old and (old.st_nlink > 1 or not os.access(file.parent, os.W_OK)):
        return False
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        if old and not _inherit(descriptor, file, old):
            os.unlink(temporary)
            return False
        _fill(descriptor, state)
    finally:
        os.close(descriptor)
    return True


def publish(file: Path, state: FileState | None, temporary: Path | None) -> None:
    if state is None:
        os.unlink(file)
    elif temporary:
        os.replace(temporary, file)
    else:
        descriptor = os.open(file, os.O_WRONLY | os.O_NOFOLLOW)
        try:
            _fill(descriptor, state)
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


def _regular(file: Path) -> os.stat_result | None:
    try:
        info = os.lstat(file)
    except FileNotFoundError:
        return None
    return info if stat.S_ISREG(info.st_mode) else None


def _inherit(descriptor: int, file: Path, old: os.stat_result) -> bool:
    """Give the new file the old one's owner and extended attributes; False if the owner cannot be kept."""
    new = os.fstat(descriptor)
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.fchown(descriptor, old.st_uid, old.st_gid)
    except PermissionError:
        return False
    if hasattr(os, "listxattr"):
        with contextlib.suppress(OSError):
            for name in os.listxattr(file):
                with contextlib.suppress(OSError):
                    os.setxattr(descriptor, name, os.getxattr(file, name))
    return True


def _fill(descriptor: int, state: FileState) -> None:
    rest = memoryview(state.data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
    os.ftruncate(descriptor, len(state.data))
    if os.fstat(descriptor).st_mode != state.mode:
        os.fchmod(descriptor, stat.S_IMODE(state.mode))
    os.fsync(descriptor)
