"""What differs between the files now and an earlier state: a git revision, `rN` or `cp-N`."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.platform.paths import is_under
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


def changes_since(workspace: Workspace, since: str = "", under: str = "") -> Changeset:
    """With no `since`: HEAD, or where git cannot be used, as far back as the journal goes."""
    git, note = workspace.git, ""
    if not since and (problem := git.problem):
        since, note = f"r{workspace.journal.oldest()}", f"{problem}: {_ONLY_KNOWN}"
    if is_point(since):
        point = workspace.journal.point(since)
        base, earlier = point.id, _from_journal(workspace, point.revision, under)
        if point.head and point.dirty is not None and not git.problem:
            dirty = set(point.dirty)
            committed = {path: state for path, state in _from_git(workspace, point.head, under) if path not in dirty}
            earlier = iter(sorted((dict(earlier) | committed).items()))
        else:
            note = note or _ONLY_KNOWN
    elif since in ("", "HEAD") and not git.problem and not git.head():
        base, earlier = "the start (no commits yet)", _from_git(workspace, "", under)
    else:
        base, earlier = since or "HEAD", _from_git(workspace, git.commit_of(since or "HEAD"), under)
    changes, skipped = [], []
    for path, before in earlier:
        try:
            inside = workspace.resolve(path, follow_link=False) == path
            after = read_state(workspace.root, path) if inside else None
        except JadeError as error:
            skipped.append(error.cause)
            continue
        if before != after:
            changes.append(Change(path, before, after))
    return Changeset(base, changes, skipped, note)


def _from_journal(workspace: Workspace, revision: int, under: str) -> Iterator[tuple[str, FileState | None]]:
    first: dict[str, Version | None] = {}
    for entry in workspace.journal.entries(revision):
        first.setdefault(entry.path, entry.before)
    return ((path, workspace.journal.load(first[path])) for path in sorted(first) if is_under(path, under))


def _from_git(workspace: Workspace, commit: str, under: str) -> Iterator[tuple[str, FileState | None]]:
    git = workspace.git
    paths = [path for path in git.changed_paths(commit) if is_under(path, under)]
    fields = git.paths("diff-index", "-z", "--raw", "--no-renames", "--relative", commit, "--") if commit else []
    committed = {path: row[1:].split() for row, path in zip(fields[::2], fields[1::2], strict=True)}
    modes = {path: int(committed[path][0], 8) for path in paths if path in committed}
    held = [path for path, mode in modes.items() if mode not in (0, _SUBMODULE)]
    blobs = dict(zip(held, _blobs(workspace, [committed[path][2] for path in held]), strict=True))
    for path in paths:
        if not os.path.isdir(workspace.root / path) or os.path.islink(workspace.root / path):
            yield path, FileState(blobs[path], _full_mode(workspace, path, modes[path])) if path in blobs else None


def _full_mode(workspace: Workspace, path: str, committed: int) -> int:
    """Git records only the kind of a file, and whether its owner may run it."""
    with suppress(OSError):
        actual = os.lstat(workspace.root / path).st_mode
        if stat.S_ISREG(actual) and stat.S_ISREG(committed) and not (actual ^ committed) & stat.S_IXUSR:
            return actual
    return committed


def _blobs(workspace: Workspace, names: Sequence[str]) -> Iterator[bytes]:
    output = workspace.git.run("cat-file", "--batch", feed="\n".join([*names, ""]).encode()) if names else b""
    at = 0
    for _ in names:
        start = output.index(b"\n", at) + 1
        last_word = output[at:start].split()[-1]
        size = int(last_word) if last_word.isdigit() else -1
        yield output[start : start + min(max(size, 0), limits.FILE_BYTES)]
        at = start + size + 1
