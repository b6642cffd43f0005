"""The bounded log of tracebacks in a workspace's state folder."""

import logging
import os
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from jade_mcp import limits
from jade_mcp.workspace.state import make_private, state_folder

LOG_NAME = "jade.log"


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return open(descriptor, "a", encoding="utf-8", errors="backslashreplace")

    def format(self, record: logging.LogRecord) -> str:
        # Rotation bounds the file only if no single record is huge.
        text = super().format(record)
        half = limits.LOG_BYTES // 64
        return text if len(text) <= 2 * half else f"{text[:half]}\n…\n{text[-half:]}"


def attach_log(root: Path) -> None:
    """Send warnings and tracebacks to the log. Without a usable state folder they stay on stderr."""
    try:
        path = make_private(state_folder(root)) / LOG_NAME
    except OSError:
        return
    handler = _PrivateLog(path, maxBytes=limits.LOG_BYTES // 2, backupCount=1, delay=True)
    handler.setLevel(logging.WARNING)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
