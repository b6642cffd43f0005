"""How to install a server from PyPI in an environment of its own."""

import shlex
import sys

from jade_mcp.platform.process import shell_command
from jade_mcp.semantics.family import Installer


def from_pypi(package: str, program: str) -> Installer:
    folder = f'"$2/{program}"'
    steps = (
        f'"$1" -m venv {folder}',
        f"{folder}/bin/pip install {shlex.quote(package)}",
        f'ln -sf {folder}/bin/{program} "$2/bin"',
    )
    by_pip = shell_command(" && ".join(steps), sys.executable, "{home}")
    return Installer((("uv", "tool", "install", package), by_pip), manual=f"pip install {shlex.quote(package)}")
