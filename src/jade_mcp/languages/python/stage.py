"""The stage: a copy of the workspace with drafts written, for a server that reads imports from the disk alone."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from jade_mcp.platform.paths import parents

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
    script, program = stage.with_name("python"), shlex.quote(str(python))
    question = shlex.join(["-c", _STAGED_PATH, str(root), str(stage)])
    script.write_text(f'#!/bin/sh\nPYTHONPATH=$({program} {question}) exec {program} "$@"\n', errors="surrogateescape")
    script.chmod(0o700)
    # The cache may be on a file system that runs nothing.
    return script if os.access(script, os.X_OK) else python
