"""Which files and folders belong to the workspace: git's answer, or the ignore files' where git cannot give one."""

import contextlib
import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.platform.files import is_link, is_real_folder
from jade_mcp.platform.folders import is_worktree
from jade_mcp.platform.paths import for_system, is_under, parents
from jade_mcp.platform.spelling import spelling_under
from jade_mcp.workspace.git import Git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"

Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]


@dataclass
class Listing:
    """What belongs to a workspace. `files` may hold links and deleted files; `folders` holds the empty ones too."""

    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)


def list_workspace(root: Path, git: Git, never_source: Sequence[str], under: Sequence[str] = ()) -> Listing:
    """All of the workspace, or only the given paths and what is below them.

    `never_source` is ignored where there is no repository, since there is then often no ignore file either.
    """
    if not git.problem:
        with contextlib.suppress(Unavailable):
            # A root inside a folder that its repository ignores is a project of its own.
            if not git.prefix or not git.run("check-ignore", "--", ".", accept=(0, 1)):
                return _as_spelt_on_disk(root, _ask_git(root, git, under))
    listing = Listing()
    _walk(root, "", (("", patterns([".hg/", *never_source])),), listing, under)
    return listing


def patterns(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except Exception:
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(valid, lines))


def ignored_by(ignore_files: Mapping[str, bytes], paths: Iterable[str]) -> set[str]:
    """Those of the files that these ignore files, given by path, would leave out."""
    rules = [
        (path.removesuffix(IGNORE_FILE), patterns(data.decode("utf-8-sig", "surrogateescape").splitlines()))
        for path, data in sorted(ignore_files.items(), key=lambda item: -len(item[0]))
    ]
    return {path for path in paths if _ignored(path, tuple(rule for rule in rules if path.startswith(rule[0])))}


def _ask_git(root: Path, git: Git, under: Sequence[str]) -> Listing:
    wanted = (f":(literal){path}" for path in under)
    listing = Listing(set(git.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *wanted)))
    # Git names a nested repository with a final slash, and a submodule like a file.
    listing.files = {path.removesuffix("/") for path in listing.files}
    holding = {path.rpartition("/")[0] for path in listing.files}
    listing.folders = {"", *holding, *(above for folder in holding for above in parents(folder))}
    unvisited = [folder for folder in listing.folders if _within(folder, under)]
    fileless = [path for path in under if path not in listing.folders and _is_folder(root, path)]
    while unvisited or fileless:
        fileless += [
            child for folder in unvisited for child in _subfolders(root, folder) if child not in listing.folders
        ]
        nested = {folder for folder in fileless if os.path.lexists(root / folder / ".git")}
        for folder in nested:
            if folder in listing.files and not is_worktree(root / folder):
                _walk(root, folder, (), listing, ())
        plain = set(fileless) - nested
        feed = b"".join(os.fsencode(f"./{folder}\0") for folder in plain)
        ignored = git.paths("check-ignore", "-z", "--stdin", "--no-index", feed=feed, accept=(0, 1)) if plain else []
        unvisited, fileless = list(plain - {folder[2:] for folder in ignored}), []
        listing.folders.update(unvisited)
    return listing


def _as_spelt_on_disk(root: Path, listing: Listing) -> Listing:
    """Git's index keeps a file's old spelling, where the file system takes both."""
    spelling = spelling_under(root)
    return Listing(spelling.all_on_disk(listing.files), spelling.all_on_disk(listing.folders))


def _walk(root: Path, top: str, outer: Rules, listing: Listing, under: Sequence[str]) -> None:
    waiting = [(top, outer)]
    while waiting and len(listing.files) <= limits.WORKSPACE_FILES:
        folder, rules = waiting.pop()
        listing.folders.add(folder)
        prefix = folder + "/" if folder else ""
        entries = _entries(root, folder)
        if any(entry.name == IGNORE_FILE and entry.is_file(follow_symlinks=False) for entry in entries):
            with contextlib.suppress(OSError):
                text = (root / folder / IGNORE_FILE).read_text("utf-8-sig", "surrogateescape")
                rules = ((prefix, patterns(text.split("\n"))), *rules)
        for entry in entries:
            path = prefix + entry.name
            if not is_real_folder(entry):
                if _within(path, under) and not _ignored(path, rules):
                    listing.files.add(path)
            elif _leads_to(path, under) and not _ignored(path + "/", rules) and not is_worktree(root / path):
                waiting.append((path, rules))


def _ignored(path: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(path[len(prefix) :]).include for prefix, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _within(path: str, under: Sequence[str]) -> bool:
    return not under or is_under(path, *under)


def _leads_to(folder: str, under: Sequence[str]) -> bool:
    return _within(folder, under) or any(is_under(top, folder) for top in under)


def _entries(root: Path, folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(for_system(f"{root}/{folder}")) as entries:
            return [entry for entry in entries if entry.name.lower() != ".git"]
    except OSError:
        return []


def _subfolders(root: Path, folder: str) -> list[str]:
    return [posixpath.join(folder, entry.name) for entry in _entries(root, folder) if is_real_folder(entry)]


def _is_folder(root: Path, path: str) -> bool:
    return os.path.isdir(for_system(root / path)) and not is_link(root / path)
