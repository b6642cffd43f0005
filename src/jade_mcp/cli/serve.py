"""`jade-mcp` with no command: serve over stdio."""

import contextlib
import os
from typing import NoReturn

from jade_mcp import __version__
from jade_mcp.cli.root import choose_root
from jade_mcp.server.serve import serve
from jade_mcp.tools.catalog import Profile


def start_serving(root_flag: str | None, tools: str) -> NoReturn:
    root, profile = choose_root(root_flag), Profile.parse(tools)
    notice = f"jade-mcp {__version__}: serving {root.path} (from {root.origin})\n"
    if os.isatty(0):
        notice += "Waiting for an MCP host on stdin. Ctrl-C leaves; `jade-mcp --help` lists the commands.\n"
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(notice))
    serve(root.path, profile)
