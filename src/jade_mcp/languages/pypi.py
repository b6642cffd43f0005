"""How to install a server from PyPI in an environment of its own."""

import shlex
import sys

from jade_mcp.platform.paths import WINDOWS
from jade_mcp.platform.process import shell_command
from jade_mcp.semantics.family import Installer

# There may be no sh, and no right to make a link. A launcher names its interpreter, so a copy of it works anywhere.
_ON_WINDOWS = (
    "import shutil, subprocess as s, sys, venv; home, package, name = sys.argv[1:]; folder = home + '/' + name; "
    "venv.create(folder, with_pip=True); s.check_call([folder + '/Scripts/pip', 'install', package]); "
    "shutil.copy(folder + '/Scripts/' + name + '.exe', home + '/bin')"
)


def from_pypi(package: str, program: str) -> Installer:
    folder = f'"$2/{program}"'
    steps = (
        f'"$1" -m venv {folder}',
        f"{folder}/bin/pip install {shlex.quote(package)}",
        f'ln -sf {folder}/bin/{program} "$2/bin"',
    )
    by_pip = shell_command(" && ".join(steps), sys.executable, "{home}")
    if WINDOWS:
        by_pip = (sys.executable, "-I", "-c", _ON_WINDOWS, "{home}", package, program)
    return Installer((("uv", "tool", "install", package), by_pip), manual=f"pip install {shlex.quote(package)}")
