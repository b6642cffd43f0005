"""What differs between the files now and an earlier state: a git revision, `rN` or `cp-N`."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.platform.files import mode_of, stamp_of
from jade_mcp.platform.paths import WINDOWS, for_system, is_under
from jade_mcp.workspace.disk import Change, FileState, read_state
from jade_mcp.workspace.journal import Version, is_point
from jade_mcp.workspace.workspace import Workspace

_SUBMODULE = 0o160000
_ONLY_KNOWN = "only files that Jade has read or written count"


class Changeset(NamedTuple):
    """`base` names the earlier state. `skipped` are changed paths that cannot be read, each with the cause."""

    base: str
    changes: list[Change]
    skipped: list[str]
    note: str = ""


class _Earlier(NamedTuple):
    """A file as it was. `cleaned` is what to compare it with, where git's filter rewrites the file on disk."""

    state: FileState | None
    cleaned: bytes | None = None


def changes_since(workspace: Workspace, since: str = "", under: str = "") -> Changeset:
    """With no `since`: HEAD, or where git cannot be used, as far back as the journal goes."""
    git, note = workspace.git, ""
    skipped: list[str] = []
    if not since and (problem := git.problem):
        since, note = f"r{workspace.journal.oldest()}", f"{problem}: {_ONLY_KNOWN}"
    if is_point(since):
        point = workspace.journal.point(since)
        base, earlier = point.id, _from_journal(workspace, point.revision, under)
        if point.head and point.dirty is not None and not git.problem:
            dirty, committed = set(point.dirty), _from_git(workspace, point.head, under, skipped)
            earlier |= {path: state for path, state in committed.items() if path not in dirty}
        else:
            note = note or _ONLY_KNOWN
    elif since in ("", "HEAD") and not git.problem and not git.head():
        base, earlier = "the start (no commits yet)", _from_git(workspace, "", under, skipped)
    else:
        base, earlier = since or "HEAD", _from_git(workspace, git.commit_of(since or "HEAD"), under, skipped)
    # After a change of case, git goes on naming a file as it was spelt.
    earlier = dict.fromkeys(workspace.spelling.all_on_disk(earlier), _Earlier(None)) | earlier
    changes = []
    for path, (before, cleaned) in sorted(earlier.items()):
        if workspace.protection.hides(path):
            skipped.append(f"{path} is protected")
            continue
        try:
            inside = workspace.resolve(path, follow_link=False) == path
            after = read_state(workspace.root, path) if inside else None
        except JadeError as error:
            skipped.append(error.cause)
            continue
        if after and cleaned is not None:
            after = FileState(cleaned, after.mode)
        if before != after:
            changes.append(Change(path, before, after))
    return Changeset(base, changes, skipped, note)


def _from_journal(workspace: Workspace, revision: int, under: str) -> dict[str, _Earlier]:
    first: dict[str, Version | None] = {}
    for entry in workspace.journal.entries(revision):
        first.setdefault(entry.path, entry.before)
    return {path: _Earlier(workspace.journal.load(first[path])) for path in first if is_under(path, under)}


def _from_git(workspace: Workspace, commit: str, under: str, skipped: list[str]) -> dict[str, _Earlier]:
    earlier = {}
    for (prefix, git, base), changed in workspace.git.changes(commit):
        top = workspace.root / prefix
        paths = [path for path in changed if is_under(prefix + path, under)]
        paths = [path for path in paths if not os.path.isdir(top / path) or os.path.islink(top / path)]
        fields = git.diff_index(base, "--raw") if paths else []
        committed = {path: row[1:].split() for row, path in zip(fields[::2], fields[1::2], strict=True)}
        modes = {path: int(committed[path][0], 8) for path in paths if path in committed}
        held = [path for path, mode in modes.items() if mode not in (0, _SUBMODULE)]
        blobs = dict(zip(held, git.blobs([committed[path][2] for path in held]), strict=True))
        filters = git.filtered([path for path in paths if stamp_of(top / path)])
        shipped = git.shipped_filters() if filters else []
        usable = [path for path, name in filters.items() if name not in shipped]
        cleaned = dict(zip(usable, git.cleaned(usable) if usable else (), strict=True))
        for path in paths:
            if filters.get(path) in shipped:
                skipped.append(f"{prefix}{path} may differ, but its filter {filters[path]} runs a tracked file")
                continue
            data = (blobs.get(path) or b"")[: limits.FILE_BYTES]
            state = FileState(data, _full_mode(top / path, modes[path])) if path in blobs else None
            earlier[prefix + path] = _Earlier(state, cleaned.get(path))
    return earlier


def _full_mode(file: Path, committed: int) -> int:
    """Git records only the kind of a file, and whether its owner may run it, which Windows does not."""
    with suppress(OSError):
        actual = mode_of(os.lstat(for_system(file)))
        if stat.S_ISREG(actual) and stat.S_ISREG(committed) and (WINDOWS or not (actual ^ committed) & stat.S_IXUSR):
            return actual
    return committed
