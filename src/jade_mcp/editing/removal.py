"""Deletes a folder on a draft: all of it into the journal, or none of it."""

import os
import stat
from collections.abc import Iterator

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.operations import delete_file
from jade_mcp.editing.seen import Seen
from jade_mcp.errors import Advice, Forbidden, OverLimit, Unsafe, first_few
from jade_mcp.platform.paths import is_under, joined
from jade_mcp.workspace.paths import check_writable_name
from jade_mcp.workspace.workspace import Workspace

_OTHERWISE = "Delete its other parts, or remove it with a shell, which cannot be undone."


def delete_path(draft: Draft, seen: Seen, workspace: Workspace, path: str, recursive: bool) -> None:
    # With a slash at its end, a link's name would stand for the folder that it leads to.
    top = workspace.resolve(path.rstrip("/") or path, follow_link=False)
    if (workspace.root / top).is_symlink() or not draft.is_folder(top):
        delete_file(draft, seen, top)
        return
    if not top:
        raise Forbidden("the root cannot be deleted")
    check_writable_name(top)
    if why := workspace.protection.freezes(top):
        raise Forbidden(f"{top} cannot be deleted: {why}")
    if not recursive:
        raise Forbidden(f"{top} is a folder", Advice("Send apply's delete op with recursive=true.", "apply"))
    files, folders = _contents(workspace, top)
    drafted = {change.path: change.after for change in draft.changes() if is_under(change.path, top)}
    going = sorted(each for each in {*files, *drafted} if drafted.get(each, True))
    ignored = sum(each not in workspace.files and not (workspace.root / each).is_symlink() for each in files)
    for each in going:
        delete_file(draft, seen, each)
    draft.removed_folders.update(folders)
    draft.notes.append(f"deleted the folder {top}" + (f", with {ignored:,} ignored" if ignored else ""))


def _contents(workspace: Workspace, top: str) -> tuple[list[str], list[str]]:
    """Its files and links, ignored or not, and its folders. Refused if the journal could not bring one back."""
    if is_under(workspace.state, workspace.root / top):
        raise Forbidden(f"{top} holds Jade's journal")
    files, folders, obstacles, size = [], [], [], 0
    for path, info in _walk(workspace, top):
        if path.rpartition("/")[2].casefold() == ".git":
            obstacles.append(f"{path} (a repository)")
        elif stat.S_ISDIR(info.st_mode):
            folders.append(path)
            if os.path.ismount(workspace.root / path):
                obstacles.append(f"{path} (a mount point)")
        elif not (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
            obstacles.append(f"{path} (a pipe, socket or device)")
        elif info.st_size > limits.FILE_BYTES:
            obstacles.append(f"{path} (over {limits.FILE_BYTES // limits.MB} MB)")
        else:
            files.append(path)
            size += info.st_size
        if len(files) > limits.COMMAND_FILES or size > limits.COMMAND_BYTES:
            most = f"{limits.COMMAND_FILES:,} files or {limits.COMMAND_BYTES // limits.MB} MB"
            raise OverLimit(f"{top} holds more than the journal takes at once ({most})", _OTHERWISE)
    if obstacles:
        raise Unsafe(f"revert could not bring back {first_few(sorted(obstacles), 6)}", _OTHERWISE)
    return files, folders


def _walk(workspace: Workspace, top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Follows no link, and enters no repository's own folder."""
    pending = [top] if (workspace.root / top).is_dir() else []
    while pending:
        path = pending.pop()
        try:
            info = os.lstat(workspace.root / path)
            if stat.S_ISDIR(info.st_mode) and not path.endswith("/.git"):
                pending += (joined(path, name) for name in os.listdir(workspace.root / path))
        except OSError as error:
            raise Forbidden(f"cannot read {path}: {error.strerror}") from None
        yield path, info
