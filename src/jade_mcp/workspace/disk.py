"""Reading one file's state, and the steps that change it."""

import hashlib
import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import Forbidden, OverLimit
from jade_mcp.platform.files import mode_of, read_regular, remove, replace, write_in_place, write_new, write_replacement
from jade_mcp.platform.paths import for_system
from jade_mcp.platform.spelling import spelling_under
from jade_mcp.workspace.paths import refuse_if_behind_link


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
    """Does not follow a final symlink, and never opens a pipe or a device. A file spelt otherwise is not this one."""
    file = for_system(f"{root}/{path}")
    try:
        info = os.lstat(file)
        if spelling_under(root).on_disk(path) != path:
            return None
        if stat.S_ISLNK(info.st_mode):
            return FileState(os.fsencode(os.readlink(file)), stat.S_IFLNK)
        if not stat.S_ISREG(info.st_mode):
            kind = "a folder" if stat.S_ISDIR(info.st_mode) else "a pipe, socket or device"
            raise Forbidden(f"{path or '.'} is {kind}, not a file")
        check_size(path, info.st_size)
        return FileState(read_regular(file), mode_of(info))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Forbidden(f"cannot read {path[:200]}: {error.strerror}") from None


def read_confined(root: Path, path: str) -> FileState | None:
    """For a path resolved earlier."""
    refuse_if_behind_link(root, path)
    return read_state(root, path)


def check_size(path: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise OverLimit(f"{path} is {size:,} bytes; the limit is {limits.FILE_BYTES // limits.MB} MB")


def stage(file: Path, state: FileState | None, temporary: Path, is_new: bool) -> bool:
    """Prepare the new version beside the file. False if it will be written in place, or is a deletion."""
    if state is None:
        return False
    if state.is_link:
        os.symlink(os.fsdecode(state.data), for_system(temporary))
        return True
    if write_replacement(file, temporary, state.data, state.mode):
        return True
    if is_new:  # What is there now, under another spelling, will be gone by then.
        write_new(temporary, state.data, state.mode)
    return is_new


def publish(file: Path, state: FileState | None, temporary: Path | None) -> None:
    if state is None:
        remove(file)
    elif temporary:
        replace(temporary, file)
    else:
        write_in_place(file, state.data, state.mode)
