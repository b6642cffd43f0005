"""A private local channel from the programs that one process starts to a server that it also started.

A mailbox is a Unix socket, or on Windows a named pipe. It is listed in a folder that only its user can enter, under
the ids of that common ancestor and of the server.
"""

import contextlib
import getpass
import os
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

import psutil

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline

_MESSAGE_BYTES = 1024 * 1024


class Mailbox:
    """Answers each message in a thread of its own, until it is closed."""

    def __init__(self, flag: str, answer: Callable[[bytes], bytes]) -> None:
        """A launcher such as `uvx` has the server's `flag` in its own command line, and is passed over."""
        self._answer = answer
        try:
            owner = next(it.pid for it in psutil.Process().parents() if not any(flag in word for word in it.cmdline()))
            _folder().mkdir(mode=0o700, exist_ok=True)
            for entry in _entries():
                if (server := int(entry.name.partition("-")[2])) == os.getpid() or not psutil.pid_exists(server):
                    entry.unlink(missing_ok=True)
            self._entry = _folder() / f"{owner}-{os.getpid()}"
            self._listener = Listener(_address(self._entry), backlog=64)
            self._entry.touch()
        except (OSError, psutil.Error, StopIteration) as error:
            raise Unavailable(f"cannot listen in {_folder()}: {error}") from error
        threading.Thread(target=self._accept, name="mailbox", daemon=True).start()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._entry.unlink()

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._reply, args=(self._listener.accept(),), name="mail", daemon=True).start()

    def _reply(self, sender: Any) -> None:
        with contextlib.suppress(OSError, EOFError), sender:
            sender.send_bytes(self._answer(sender.recv_bytes(_MESSAGE_BYTES)))


def replies(message: bytes, deadline: Deadline) -> Iterator[bytes]:
    """Asks, one at a time, the servers of this process's nearest ancestor that has any. The newest comes first."""
    entries = sorted(_entries(), key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    for ancestor in psutil.Process().parents() if entries else ():
        if own := [entry for entry in entries if entry.name.startswith(f"{ancestor.pid}-")]:
            for entry in own:
                with contextlib.suppress(OSError, EOFError), Client(_address(entry)) as server:
                    server.send_bytes(message)
                    if server.poll(deadline.remaining):
                        yield server.recv_bytes(_MESSAGE_BYTES)
            return


def _folder() -> Path:
    # Not the state folder: a socket's path must be short, and hosts give hooks and servers different variables.
    if sys.platform == "win32":
        user = getpass.getuser()
    else:
        user = str(os.getuid())
    return Path(tempfile.gettempdir(), f"jade-hooks-{user}")


def _entries() -> list[Path]:
    found = _folder().lstat()
    if sys.platform != "win32" and (found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700):
        raise PermissionError("it is not a folder of this user's alone")
    return [entry for entry in _folder().iterdir() if entry.name.replace("-", "", 1).isdecimal() and "-" in entry.name]


def _address(entry: Path) -> str:
    return rf"\\.\pipe\jade-hooks-{entry.name}" if sys.platform == "win32" else str(entry)
