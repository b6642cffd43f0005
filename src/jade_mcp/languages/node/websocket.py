"""As much of a WebSocket client as Node's inspector needs: text messages, with no extensions."""

import base64
import contextlib
import json
import os
import socket
import struct
from collections.abc import Iterator

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.runtime import loopback
from jade_mcp.runtime.debuggers.wire import Json

_FINAL, _TEXT, _CLOSE, _MASKED = 0x80, 0x1, 0x8, 0x80


class WebSocket:
    def __init__(self, port: int, path: str) -> None:
        connection = loopback.connect(port)
        if not connection:
            raise Unavailable(f"nothing is listening on port {port}")
        self._socket = connection
        self._reader = connection.makefile("rb")
        try:
            self._upgrade(port, path)
        except OSError as error:
            self.close()
            raise Unavailable(f"port {port} is not Node's inspector: {error}") from error

    def _upgrade(self, port: int, path: str) -> None:
        key = base64.b64encode(os.urandom(16)).decode()
        self._socket.settimeout(limits.DEBUGGER_REPLY_SECONDS)
        self._socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: {loopback.HOST}:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        if b" 101 " not in self._reader.readline():
            raise ConnectionError("it refused a WebSocket")
        while self._reader.readline().strip():
            pass
        self._socket.settimeout(None)

    def write(self, message: Json) -> None:
        data = json.dumps(message).encode()
        if len(data) < 126:
            size = bytes([_MASKED | len(data)])
        elif len(data) < 1 << 16:
            size = struct.pack("!BH", _MASKED | 126, len(data))
        else:
            size = struct.pack("!BQ", _MASKED | 127, len(data))
        # Masks protect proxies, and loopback has none: a mask of zeros leaves the data as it is.
        self._socket.sendall(bytes([_FINAL | _TEXT]) + size + bytes(4) + data)

    def messages(self) -> Iterator[Json]:
        data = b""
        with self._reader as reader:
            while len(head := reader.read(2)) == 2 and head[0] & 0xF != _CLOSE:
                size = head[1] & 0x7F
                if size >= 126:
                    size = int.from_bytes(reader.read(2 if size == 126 else 8))
                data += reader.read(size)
                if head[0] & _FINAL:
                    yield json.loads(data.decode("utf-8", "replace"))
                    data = b""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
