"""Reading one file's state, and the steps that change it."""

import hashlib
import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import Forbidden, OverLimit
from jade_mcp.platform.files import read_regular, write_in_place, write_replacement
from jade_mcp.workspace.paths import confine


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
    """One file before and after an edit. None is a file that does not exist."""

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
        return FileState(read_regular(file), info.st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Forbidden(f"cannot read {path[:200]}: {error.strerror}") from None


def read_confined(root: Path, path: str) -> FileState | None:
    """For a path resolved earlier: behind a folder that has since become a link, the file is another one."""
    if confine(root, path, follow_link=False) != path:
        raise Forbidden(f"{path} now lies behind a symlink")
    return read_state(root, path)


def check_size(path: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise OverLimit(f"{path} is {size:,} bytes; the limit is {limits.FILE_BYTES // limits.MB} MB")


def stage(file: Path, state: FileState | None, temporary: Path) -> bool:
    """Prepare the new version beside the file. False if it will be written in place, or is a deletion."""
    if state is None:
        return False
    if state.is_link:
        os.symlink(os.fsdecode(state.data), temporary)
        return True
    return write_replacement(file, temporary, state.data, state.mode)


def publish(file: Path, state: FileState | None, temporary: Path | None) -> None:
    if state is None:
        os.unlink(file)
    elif temporary:
        os.replace(temporary, file)
    else:
        write_in_place(file, state.data, state.mode)
