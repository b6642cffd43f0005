"""The project's interpreter as the stage needs it, so that a package installed editable is imported from the draft."""

import os
import shlex
from pathlib import Path

_STAGED_PATH = """
import os, sys
root, stage = sys.argv[1:]
prefixes = tuple(os.path.realpath(each) + "/" for each in (sys.prefix, sys.base_prefix))
own = tuple(each for each in prefixes if each.startswith(root + "/"))
folders = [os.path.realpath(each) + "/" for each in sys.path if each]
staged = [stage + each[len(root):-1] for each in folders if each.startswith(root + "/") and not each.startswith(own)]
print(os.pathsep.join(staged + list(filter(None, [os.environ.get("PYTHONPATH")]))))
"""


def stage_interpreter(python: Path, root: Path, stage: Path) -> Path:
    """A script that runs `python` with the stage's copy of each workspace folder on its path ahead of the folder."""
    script, program = stage.with_name("python"), shlex.quote(str(python))
    question = shlex.join(["-c", _STAGED_PATH, str(root), str(stage)])
    script.write_text(f'#!/bin/sh\nPYTHONPATH=$({program} {question}) exec {program} "$@"\n', errors="surrogateescape")
    script.chmod(0o700)
    # The cache may be on a file system that runs nothing.
    return script if os.access(script, os.X_OK) else python
