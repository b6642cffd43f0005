"""Where Jade keeps its own files: outside the repository, readable by the user alone."""

import hashlib
import os
import re
from pathlib import Path

from jade_mcp.platform.paths import path_key


def state_folder(root: Path) -> Path:
    return _base("state") / _name(root)


def cache_folder(root: Path) -> Path:
    return _base("cache") / _name(root) / "cache"


def install_folder() -> Path:
    """Where `jade-mcp install` puts programs, for all workspaces. They are found in its `bin`."""
    import platformdirs

    return platformdirs.user_data_path("jade") / "programs"


def make_private(folder: Path) -> Path:
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _base(kind: str) -> Path:
    if chosen := os.environ.get("JADE_STATE_DIR"):
        return Path(os.path.realpath(os.path.expanduser(chosen)))
    import platformdirs

    return platformdirs.user_state_path("jade") if kind == "state" else platformdirs.user_cache_path("jade")


def _name(root: Path) -> str:
    real = path_key(os.path.realpath(root))
    readable = re.sub(r"[^A-Za-z0-9_.-]+", "-", os.path.basename(real))[:40]
    return f"{readable}-{hashlib.sha256(os.fsencode(real)).hexdigest()[:12]}"
