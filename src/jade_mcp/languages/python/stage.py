"""The stage: a copy of the workspace with drafts written, for a server that reads imports from the disk alone."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from jade_mcp.platform.files import is_real_folder, remove
from jade_mcp.platform.paths import WINDOWS, for_system, joined, parents

_CHECKED = (".py", ".pyi", ".pyd", "py.typed", ".toml", ".ini", ".cfg", "pyrightconfig.json")
_STAGED_PATH = """
import os, sys
root, stage = sys.argv[1:]
prefixes = tuple(os.path.realpath(each) + "/" for each in (sys.prefix, sys.base_prefix))
own = tuple(each for each in prefixes if each.startswith(root + "/"))
folders = [os.path.realpath(each) + "/" for each in sys.path if each]
staged = [stage + each[len(root):-1] for each in folders if each.startswith(root + "/") and not each.startswith(own)]
print(os.pathsep.join(staged + list(filter(None, [os.environ.get("PYTHONPATH")]))))
"""


def build_stage(root: Path, stage: Path, texts: Mapping[str, str | None]) -> None:
    """Make `stage` look like `root` with `texts` written. Only their folders are real; the rest is links.

    What is right already is left in place, since the server may be reading it.
    """
    if WINDOWS:
        _copy_stage(root, stage, texts)
        return
    needed = {folder for path in texts for folder in parents(path)}
    stage.mkdir(exist_ok=True)
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        wanted = set(os.listdir(root / folder) if (root / folder).is_dir() else ()) - {".git"}
        wanted |= {os.path.basename(path) for path in (*texts, *needed) if path and os.path.dirname(path) == folder}
        for name in {*wanted, *os.listdir(stage / folder)}:
            path = os.path.join(folder, name)
            if name not in wanted or path in texts:
                _remove(stage / path)
            elif path in needed or (_is_real_folder(stage / path) and (root / path).is_dir()):
                if not _is_real_folder(stage / path):
                    _remove(stage / path)
                    (stage / path).mkdir()
                waiting.append(path)
            elif not (stage / path).is_symlink():
                _remove(stage / path)
                (stage / path).symlink_to(root / path)
    for path, text in texts.items():
        if text is not None:
            # Exclusive creation cannot follow a link back into the workspace.
            with open(stage / path, "xb") as file:
                file.write(text.encode())


def _copy_stage(root: Path, stage: Path, texts: Mapping[str, str | None]) -> None:
    """Windows lets few users make links, so the files that a checker reads are copied, each once for each change."""
    wanted = {path: version for path, version in _checked_files(root, "") if path not in texts}
    for path, version in list(_checked_files(stage, "")) if stage.is_dir() else ():
        if wanted.get(path) == version:
            del wanted[path]
        else:
            remove(stage / path)
    # An emptied folder would pass for a package, and would keep its old spelling.
    for folder, _, _ in os.walk(stage, topdown=False):
        with suppress(OSError):
            os.rmdir(folder)
    for path in [*wanted, *(path for path, text in texts.items() if text is not None)]:
        os.makedirs(for_system((stage / path).parent), exist_ok=True)
        if (text := texts.get(path)) is None:
            shutil.copy2(for_system(root / path), for_system(stage / path))
        else:
            Path(for_system(stage / path)).write_bytes(text.encode())


def _checked_files(top: Path, folder: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each with its size and time. Environments are left out, since the interpreter leads to those."""
    with os.scandir(for_system(top / folder)) as listing:
        entries = list(listing)
    if folder and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return
    for entry in entries:
        if is_real_folder(entry):
            if not entry.name.startswith(".") and entry.name not in ("node_modules", "__pycache__"):
                yield from _checked_files(top, joined(folder, entry.name))
        elif entry.name.endswith(_CHECKED) and entry.is_file():
            yield joined(folder, entry.name), (entry.stat().st_size, entry.stat().st_mtime_ns)


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove(path: Path) -> None:
    if _is_real_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def stage_interpreter(python: Path, root: Path, stage: Path) -> Path:
    """A script that runs `python` with the stage's copy of each workspace folder on its path ahead of the folder.

    So a package that is installed editable is imported from the draft.
    """
    if WINDOWS:
        return python  # Nothing but a program can stand in for one there.
    script, program = stage.with_name("python"), shlex.quote(str(python))
    question = shlex.join(["-c", _STAGED_PATH, str(root), str(stage)])
    script.write_text(f'#!/bin/sh\nPYTHONPATH=$({program} {question}) exec {program} "$@"\n', errors="surrogateescape")
    script.chmod(0o700)
    # The cache may be on a file system that runs nothing.
    return script if os.access(script, os.X_OK) else python
