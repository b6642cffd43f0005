"""Which Python runs a project."""

from pathlib import Path

from jade_mcp.languages.python.places import configured_interpreter
from jade_mcp.workspace.programs import OWN_FOLDER, Programs


def project_interpreter(programs: Programs, near: str = "") -> Path | None:
    """The configured one, else that of the nearest environment, else the first on PATH. Jade's own comes last."""
    folders = [*programs.project_folders(near), *programs.system_folders(), OWN_FOLDER]
    candidates = [folder / name for folder in folders for name in ("python3", "python")]
    return next(
        filter(programs.is_usable, filter(None, [configured_interpreter(programs.workspace), *candidates])), None
    )
