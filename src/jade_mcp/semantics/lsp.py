"""lsprotocol's types, as in `lsp.Position`. They take long to import, so that waits until the first is used.

A module that names them in annotations needs `from __future__ import annotations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsprotocol.types import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        globals()[name] = found = getattr(import_module("lsprotocol.types"), name)
        return found
