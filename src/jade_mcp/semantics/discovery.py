"""Which server serves a file, where its program is, and which folder is its project."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import BadConfig, Unavailable, did_you_mean
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import joined, parents
from jade_mcp.platform.process import Children
from jade_mcp.platform.programs import which
from jade_mcp.semantics.family import Family, Installer, Server
from jade_mcp.semantics.server import LanguageServer, Launch
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.state import install_folder
from jade_mcp.workspace.workspace import Workspace

_VERSION_SECONDS = 10


def works(version: tuple[tuple[str, ...], str] | None, program: Path, children: Children) -> bool:
    if not version:
        return True
    arguments, pattern = version
    try:
        # Not in the workspace, where a toolchain file could send a proxy to a program of the repository's.
        done = children.run([program, *arguments], cwd=Path("/"), timeout=_VERSION_SECONDS)
    except Unavailable:
        return False
    return done.status == 0 and bool(re.search(pattern, (done.stdout + done.stderr).decode(errors="replace")))


def try_starting(spec: Server, program: Path, folder: Path, children: Children) -> str:
    """Start a server on `folder` and stop it again. Gives the reason if it did not answer."""
    scratch = Path(tempfile.mkdtemp(prefix="jade-probe-"))
    launch = Launch(spec, program, folder, scratch, scratch, spec.adapter.places(None, ""), os.environ)
    server = LanguageServer(launch, children)
    try:
        server.wait_greeted(Deadline(limits.SERVER_HANG_SECONDS))
    except Unavailable as failure:
        return failure.cause
    finally:
        server.stop()
    return ""


def install_command(installer: Installer, programs: Programs) -> list[str]:
    """The first of the installer's commands that can run here, or nothing."""
    exists = partial(which, path=programs.system_path())
    usable = (each for each in installer.commands if exists(each[0]) and exists(installer.needs or each[0]))
    return [part.replace("{home}", str(install_folder())) for part in next(usable, ())]


def install_key(family: Family, spec: Server) -> str:
    """What `jade-mcp install --servers` calls this server."""
    return family.key if spec is family.servers[0] else spec.name


def install_advice(family: Family, spec: Server, programs: Programs) -> str:
    if install_command(spec.installer, programs):
        return shlex.join(["jade-mcp", "install", "--servers", install_key(family, spec)])
    return spec.installer.manual


class Discovery:
    """Finds a file's project, and the servers that are installed for it."""

    def __init__(self, workspace: Workspace, programs: Programs, children: Children) -> None:
        self._workspace, self._programs, self._children = workspace, programs, children
        self._works: dict[tuple[Path, int], bool] = {}

    def project_of(self, family: Family, path: str) -> str:
        """The outermost umbrella, else the nearest manifest, or the outermost where they nest, else the root."""
        for up in reversed(parents(path)):
            if any(self._holds(joined(up, name), pattern) for name, pattern in family.umbrellas):
                return up
        root = self._workspace.root
        holding = [up for up in parents(path) if any((root / up / name).is_file() for name in family.manifests)]
        return holding[-1 if family.nests else 0] if holding else ""

    def choices(self, family: Family) -> list[Server]:
        """A server that project.json names is the only choice."""
        try:
            chosen = self._workspace.project().servers
        except BadConfig:
            chosen = {}
        name = next((chosen[key] for key in (family.key, *family.language_ids) if key in chosen), None)
        if name is None:
            return list(family.servers)
        if named := [spec for spec in family.servers if name in (spec.name, spec.command[0])]:
            return named
        known = [spec.name for spec in family.servers]
        raise Unavailable(
            f".jade/project.json names the unknown {family.key} server {name}{did_you_mean(name, known)}",
            f"Choose from {', '.join(known)}.",
        )

    def installed(self, specs: Iterable[Server], folder: str) -> Iterator[tuple[Server, Path]]:
        for spec in specs:
            candidates = self._programs.candidates(spec.command[0], folder)
            if program := next((each for each in candidates if self._usable(spec, each)), None):
                yield spec, program

    def _holds(self, path: str, pattern: str) -> bool:
        if not (self._workspace.root / path).is_file():
            return False
        return not pattern or bool((source := self._workspace.peek(path)) and re.search(pattern, source.text))

    def _usable(self, spec: Server, program: Path) -> bool:
        # Only successes are kept: a proxy starts to work when something is installed behind it.
        key = program, program.stat().st_mtime_ns
        if not self._works.get(key):
            self._works[key] = works(spec.version, program, self._children)
        return self._works[key]
