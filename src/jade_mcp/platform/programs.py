"""What makes a file a program, and where an environment keeps its programs."""

import os
from pathlib import Path

from jade_mcp.platform.paths import WINDOWS

SCRIPTS_FOLDER = "Scripts" if WINDOWS else "bin"
# PATHEXT also lists documents, such as `.js`, that only a shell can open.
_STARTABLE = (".com", ".exe", ".bat", ".cmd")


def program_files(folder: Path, name: str) -> list[Path]:
    """The files that the program `name` may be in a folder, in the order in which a shell tries them."""
    if not WINDOWS or name.lower().endswith(_STARTABLE):
        return [folder / name]
    listed = [ending for ending in os.environ.get("PATHEXT", "").lower().split(";") if ending in _STARTABLE]
    return [folder / f"{name}{ending}" for ending in listed or _STARTABLE]


def is_program(file: Path) -> bool:
    if not WINDOWS:
        return os.access(file, os.X_OK) and os.path.isfile(file)
    return file.name.lower().endswith(_STARTABLE) and os.path.isfile(file)


def program_at(file: Path) -> Path | None:
    """The program that a path names, on Windows with or without its ending."""
    return next(filter(is_program, program_files(file.parent, file.name)), None)


def which(name: str | Path, path: str | None = None) -> str | None:
    """Like `shutil.which`, which on Windows looks in the working directory first, whatever the search path."""
    folders = filter(None, (os.environ.get("PATH", "") if path is None else path).split(os.pathsep))
    wanted = [Path(name)] if os.path.dirname(name) else [Path(folder, name) for folder in folders]
    return next((str(found) for found in map(program_at, wanted) if found), None)


def program_folders(prefix: Path) -> list[Path]:
    """Where an installation prefix has its programs. On Windows, some installers put them at its top."""
    return [prefix / "Scripts", prefix, prefix / "bin"] if WINDOWS else [prefix / "bin"]


def usual_folders() -> list[str]:
    """Where a system's programs are, for hosts that pass on little or no PATH."""
    if not WINDOWS:
        return ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"]
    programs, local = os.environ.get("PROGRAMFILES", r"C:\Program Files"), os.path.expanduser(r"~\AppData\Local")
    system = os.environ.get("SYSTEMROOT", r"C:\Windows")
    return [rf"{programs}\Git\cmd", rf"{os.environ.get('LOCALAPPDATA', local)}\Programs\Git\cmd", rf"{system}\System32"]
