"""Chooses a watcher."""

import os
import sys
from pathlib import Path

from jade_mcp.platform.watcher import Watcher


def open_watcher(root: Path) -> Watcher:
    """The one that `JADE_WATCHER` names. Only Linux has a native one."""
    kind = os.environ.get("JADE_WATCHER") or "native"
    if kind == "sweep":
        return Watcher("JADE_WATCHER is sweep")
    if kind not in ("native", "portable"):
        return Watcher(f"JADE_WATCHER is {kind[:40]!r}, which is none of native, portable and sweep")
    if kind == "native" and sys.platform == "linux":
        from jade_mcp.platform.inotify_watcher import InotifyWatcher

        return InotifyWatcher(root)
    from jade_mcp.platform.portable_watcher import PortableWatcher

    return PortableWatcher(root)
