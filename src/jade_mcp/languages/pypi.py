"""How to install a server from PyPI in an environment of its own."""

import shlex
import sys

from jade_mcp.semantics.family import Installer


def from_pypi(package: str, program: str) -> Installer:
    folder = f'"$1/{program}"'
    steps = (
        f'"$0" -m venv {folder}',
        f"{folder}/bin/pip install {shlex.quote(package)}",
        f'ln -sf {folder}/bin/{program} "$1/bin"',
    )
    by_pip = ("sh", "-c", " && ".join(steps), sys.executable, "{home}")
    return Installer((("uv", "tool", "install", package), by_pip), manual=f"pip install {shlex.quote(package)}")
