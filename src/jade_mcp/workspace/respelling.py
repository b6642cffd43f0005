"""An edit on a file system that takes two spellings for one name.

A move that changes only the spelling is one removal and one new file, like any other, but both name the same place.
"""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from jade_mcp.errors import Unsafe
from jade_mcp.platform.files import exists, replace
from jade_mcp.platform.paths import upwards
from jade_mcp.platform.spelling import spelling_under
from jade_mcp.workspace.disk import Change


def respelt_paths(root: Path, changes: Sequence[Change]) -> set[str]:
    """Both names of each file that the changes move to another spelling of its name."""
    key = spelling_under(root).key
    removed = {key(change.path): change.path for change in changes if not change.after}
    made = [change.path for change in changes if not change.before and key(change.path) in removed]
    return {*made, *(removed[key(path)] for path in made)}


def refuse_clashes(root: Path, changes: Sequence[Change], respelt: set[str]) -> None:
    """No file may be made where one exists, or is being made, under another spelling."""
    spelling = spelling_under(root)
    if spelling.is_exact:
        return
    spellings: dict[str, str] = {}
    for change in changes:
        if not change.before and change.path not in respelt and exists(root / change.path):
            raise _clash(change.path, spelling.on_disk(change.path))
        for path in upwards(change.path) if change.after else ():
            if (other := spellings.setdefault(spelling.key(path), path)) != path:
                raise _clash(path, other)


def respell_folders(root: Path, path: str) -> None:
    """Rename the folders above a file to be spelt as in its path."""
    for folder in reversed(upwards(path)[1:-1]):
        if spelling_under(root).on_disk(folder) != folder:
            # Some file systems take a rename to another spelling for a rename to the same name, and do nothing.
            replace(root / folder, _parked(root, folder))
            replace(_parked(root, folder), root / folder)


def unpark_folders(root: Path, path: str) -> None:
    """Finish a `respell_folders` that was interrupted."""
    for folder in reversed(upwards(path)[1:-1]):
        if exists(_parked(root, folder)) and not exists(root / folder):
            replace(_parked(root, folder), root / folder)


def _parked(root: Path, folder: str) -> Path:
    digest = hashlib.sha256(os.fsencode(spelling_under(root).key(folder))).hexdigest()[:12]
    return (root / folder).with_name(f".jade-{digest}.tmp")


def _clash(path: str, other: str) -> Unsafe:
    return Unsafe(f"{path} and {other} are one name on this file system; nothing was written", "Use one spelling.")
