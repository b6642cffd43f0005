"""Removes and restores folders. A record of files alone would lose their modes, and the empty ones."""

import json
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress

from jade_mcp.errors import JadeError
from jade_mcp.platform.paths import is_under
from jade_mcp.workspace.workspace import Workspace

# Not in every journal, since earlier releases neither make nor read it. `mode` is from before the revision, and null
# for a folder that did not exist.
_TABLE = "CREATE TABLE IF NOT EXISTS folder_changes (revision INTEGER NOT NULL, path BLOB NOT NULL, mode INTEGER)"

# Each folder's mode, or None for one that should not exist.
Folders = Mapping[str, int | None]


def set_folders(workspace: Workspace, revision: int | None, wanted: Folders) -> list[str]:
    """Make it so, as part of the revision if there is one. A folder that holds anything stays. Gives those made."""
    found = {path: _mode(workspace, path) for path in sorted(wanted) if _is_confined(workspace, path)}
    due = [path for path, mode in found.items() if mode != wanted[path]]
    if not due:
        return []
    database, made = workspace.journal.database, []
    with workspace.exclusive():
        with database.transaction(durable=True):
            database.query(_TABLE)
            database.query("DELETE FROM folder_changes WHERE revision <= ?", workspace.journal.oldest())
            for path in found if revision else ():
                database.query("INSERT INTO folder_changes VALUES (?, ?, ?)", revision, os.fsencode(path), found[path])
        for path in due:
            if wanted[path] is not None and found[path] is None:
                with suppress(OSError):
                    os.makedirs(workspace.root / path)
                    made.append(path)
        for path in reversed(due):
            with suppress(OSError):
                if (mode := wanted[path]) is None:
                    os.rmdir(workspace.root / path)
                elif _mode(workspace, path) is not None:
                    os.chmod(workspace.root / path, mode)
    return made


def folders_as_at(workspace: Workspace, revision: int, under: Sequence[str] = ()) -> Folders:
    """How the folders that `set_folders` has changed since the revision were then."""
    query = workspace.journal.database.query
    if not query("SELECT 1 FROM sqlite_master WHERE name = 'folder_changes'"):
        return {}
    rows = query("SELECT number, folders FROM revisions WHERE number > ? ORDER BY number DESC", revision)
    first_made = {path: number for number, folders in rows for path in json.loads(folders)}
    then: dict[str, int | None] = {}
    for number, name, mode in query("SELECT * FROM folder_changes WHERE revision > ? ORDER BY revision", revision):
        path = os.fsdecode(name)
        then.setdefault(path, None if first_made.get(path, number + 1) <= number else mode)
    return {path: mode for path, mode in then.items() if not under or is_under(path, *under)}


def _is_confined(workspace: Workspace, path: str) -> bool:
    with suppress(JadeError):
        return workspace.resolve(path) == path
    return False


def _mode(workspace: Workspace, path: str) -> int | None:
    with suppress(OSError):
        mode = os.lstat(workspace.root / path).st_mode
        return stat.S_IMODE(mode) if stat.S_ISDIR(mode) else None
    return None
