"""Finds programs, and never offers one that the repository itself ships."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from jade_mcp.errors import Unavailable
from jade_mcp.platform.paths import is_under, joined, parents
from jade_mcp.platform.programs import is_program, program_files, program_folders, usual_folders
from jade_mcp.workspace.state import install_folder
from jade_mcp.workspace.workspace import Workspace

OWN_FOLDER = Path(sysconfig.get_path("scripts"))
_FROM_AN_OUTER_MAKE = ("MAKELEVEL", "MAKEFLAGS", "MFLAGS")


class Programs:
    """The programs at hand. `near` is a folder: its environments come before those of the folders above it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def find(self, name: str, near: str = "") -> Path | None:
        return next(self.candidates(name, near), None)

    def candidates(self, name: str, near: str = "") -> Iterator[Path]:
        """From the project's environments, Jade's own installation, PATH, then the usual places."""
        user_scripts = Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
        folders = dict.fromkeys([*self.project_folders(near), OWN_FOLDER, *self.system_folders(), user_scripts])
        return filter(self.is_usable, (file for folder in folders for file in program_files(folder, name)))

    def is_usable(self, program: Path) -> bool:
        return is_program(program) and self.trusted(program)

    def trusted(self, program: Path) -> bool:
        """Outside the workspace, part of Jade's installation, or confirmed by git to be untracked."""
        root = self.workspace.root
        if program.parent == OWN_FOLDER or program == Path(sys.executable):
            return True
        forms = {Path(os.path.abspath(program)), program.parent.resolve() / program.name, program.resolve()}
        inside = [form.relative_to(root) for form in forms if is_under(form, root)]
        try:
            return not any(self._shipped(path) for path in inside)
        except Unavailable:
            return False

    def environment(self, near: str = "") -> dict[str, str]:
        """For a command that the caller asked to run. Raises `BadConfig` if project.json is faulty."""
        variables = dict(self.workspace.project().env.vars)
        leading = [str(folder) for folder in self.project_folders(near) if folder.is_dir()]
        chosen = variables.pop("PATH", "").split(os.pathsep)
        trailing = [str(folder) for folder in self.system_folders() if folder.is_dir()]
        path = os.pathsep.join(dict.fromkeys(filter(None, [*leading, *chosen, *trailing])))
        # The flags of a make that started Jade, such as -i or -s, would hide a failure or an idle run.
        dropped = _FROM_AN_OUTER_MAKE if "MAKELEVEL" in os.environ else ()
        inherited = {name: value for name, value in os.environ.items() if name not in dropped}
        return {**inherited, **variables, "PATH": path}

    def tool_environment(self) -> dict[str, str]:
        """For a program that Jade starts unasked: its `#!/usr/bin/env` must not reach into the repository."""
        root = self.workspace.root
        folders = (folder for folder in self.system_folders() if folder == OWN_FOLDER or not is_under(folder, root))
        return {**os.environ, "PATH": os.pathsep.join(dict.fromkeys(map(str, folders)))}

    def _shipped(self, path: Path) -> bool:
        root, git = self.workspace.root, self.workspace.git
        # A tracked link or a submodule on the way brings the program in as surely as a tracked file.
        ways_in = [
            up for up in parents(path.as_posix()) if up and ((root / up).is_symlink() or (root / up / ".git").exists())
        ]
        return any(git.tracks(step) for step in [path.as_posix(), *ways_in])

    def project_folders(self, near: str) -> list[Path]:
        root, toolchains = self.workspace.root, self.workspace.toolchains
        above = [root / folder for folder in parents(joined(near, "x").lstrip("/"))]
        finders = (toolchain.environments for toolchain in toolchains if toolchain.environments)
        environments = [folder for find in finders for folder in find(self.workspace, above)]
        return environments + [folder / name for folder in above for each in toolchains for name in each.in_project]

    def system_folders(self) -> list[Path]:
        """PATH, followed by the places where toolchains usually are."""
        toolchains = self.workspace.toolchains
        on_path = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
        homes = filter(None, (os.environ.get(name) for each in toolchains for name in each.home_variables))
        usual = ["~/.local/bin", *(place for each in toolchains for place in each.usual), *usual_folders()]
        installed = [*program_folders(install_folder()), *(Path(home, "bin") for home in homes)]
        return [*on_path, *installed, *(Path(os.path.expanduser(place)) for place in usual)]

    def system_path(self) -> str:
        return os.pathsep.join(dict.fromkeys(map(str, self.system_folders())))
