"""The byte streams to and from the host: one JSON-RPC message a line, and nothing else."""

import contextlib
import io
import json
import os
import stat
import threading
from collections.abc import Iterator
from typing import Any

from jade_mcp.platform.streams import make_blocking
from jade_mcp.server.batches import Batches

Message = dict[str, Any]
RequestId = int | str

_BUFFER_BYTES = 1 << 16


def is_id(value: object) -> bool:
    return type(value) in (int, str)


def is_request(message: Message) -> bool:
    return "method" in message and is_id(message.get("id"))


class Wire:
    """Takes over stdin and stdout on private descriptors, so that no stray read or `print` can reach the host."""

    def __init__(self) -> None:
        # If the host closed stderr, this lands on descriptor 2 and stays there.
        null = os.open(os.devnull, os.O_RDWR)
        self._incoming = io.BufferedReader(io.FileIO(os.dup(0)), _BUFFER_BYTES)
        self._outgoing = os.fdopen(os.dup(1), "wb")
        for stream in (self._incoming, self._outgoing):
            make_blocking(stream.fileno())
        os.dup2(null, 0)
        os.dup2(2, 1)
        if null > 2:
            os.close(null)
        self._writing = threading.Lock()
        self.batches = Batches()
        self.broken = threading.Event()

    def carries_a_script(self) -> bool:
        """Whether the input is a file, or opens with more than one request: a host waits for the greeting first."""
        with contextlib.suppress(OSError):
            *lines, unfinished = self._incoming.peek().split(b"\n")
            several = sum(b'"id"' in line for line in lines) > 1 or bool(lines and unfinished.strip())
            return several or stat.S_ISREG(os.fstat(self._incoming.fileno()).st_mode)
        return False

    def lines(self) -> Iterator[bytes]:
        with contextlib.suppress(OSError):
            yield from self._incoming

    def send(self, message: Message) -> None:
        message = {"jsonrpc": "2.0", **message}
        self._write(message if "method" in message else self.batches.settle(message.get("id"), message))

    def forgo(self, request: RequestId) -> None:
        """The request will have no reply, so its batch must not wait for one."""
        self._write(self.batches.settle(request, None))

    def _write(self, content: Message | list[Message] | None) -> None:
        if not content:
            return
        line = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
        with self._writing:
            try:
                self._outgoing.write(line.encode(errors="replace") + b"\n")
                self._outgoing.flush()
            except OSError:
                self.broken.set()
