"""Whether a port is in use."""

import errno
import socket

from jade_mcp.platform.paths import WINDOWS


def is_taken(host: str, port: int) -> bool:
    """Neither connects to it, nor keeps another program from taking it."""
    if WINDOWS:
        # There, a trial that may share the port would take it from its owner.
        import psutil

        listening = (each for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN)
        return any(each.laddr and each.laddr.port == port for each in listening)
    try:
        with socket.socket() as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind((host, port))
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False
