"""Where Jade keeps its own files: outside the repository, readable by the user alone."""

import hashlib
import os
import re
from pathlib import Path

from jade_mcp.platform.spelling import real_path


def state_folder(root: Path) -> Path:
    return _base("state") / _name(root)


def cache_folder(root: Path) -> Path:
    return _base("cache") / _name(root) / "cache"


def install_folder() -> Path:
    """Where `jade-mcp install` puts programs, for all workspaces. They are found in its `bin`."""
    import platformdirs

    return platformdirs.user_data_path("jade", appauthor=False) / "programs"


def make_private(folder: Path) -> Path:
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _base(kind: str) -> Path:
    if chosen := os.environ.get("JADE_STATE_DIR"):
        return Path(os.path.realpath(os.path.expanduser(chosen)))
    import platformdirs

    folders = platformdirs.PlatformDirs("jade", appauthor=False)
    return folders.user_state_path if kind == "state" else folders.user_cache_path


def _name(root: Path) -> str:
    real = str(real_path(root))
    readable = re.sub(r"[^A-Za-z0-9_.-]+", "-", os.path.basename(real))[:40]
    return f"{readable}-{hashlib.sha256(os.fsencode(real)).hexdigest()[:12]}"
