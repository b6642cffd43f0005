"""The byte streams to and from the host: one JSON-RPC message a line, and nothing else."""

import json
import os
import select
import stat
import threading
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]
RequestId = int | str

_CHUNK_BYTES = 1 << 16


def is_id(value: object) -> bool:
    return type(value) in (int, str)


class Wire:
    """Reads the host's lines, and writes whole messages to it from any thread."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._writing = threading.Lock()
        self.broken = threading.Event()
        # Whether the latest burst ended inside a further line.
        self.mid_line = False

    @classmethod
    def claim_standard_streams(cls) -> "Wire":
        """Move the protocol to private descriptors, so that no stray read or `print` can reach it."""
        # If the host closed stderr, this lands on descriptor 2 and stays there.
        null = os.open(os.devnull, os.O_RDWR)
        incoming, outgoing = os.dup(0), os.dup(1)
        os.dup2(null, 0)
        os.dup2(2, 1)
        if null > 2:
            os.close(null)
        return cls(incoming, outgoing)

    def bursts(self) -> Iterator[list[bytes]]:
        """The lines that the host sends, grouped as they arrived, until the end of input."""
        unfinished: list[bytes] = []
        while chunk := self._read():
            if b"\n" not in chunk:
                unfinished.append(chunk)
                continue
            *lines, rest = b"".join([*unfinished, chunk]).split(b"\n")
            unfinished, self.mid_line = [rest], bool(rest.strip())
            yield lines
        yield [b"".join(unfinished)]

    @property
    def reads_a_file(self) -> bool:
        return stat.S_ISREG(os.fstat(self._incoming).st_mode)

    def send(self, message: Message) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, separators=(",", ":"))
        unsent = memoryview(line.encode(errors="replace") + b"\n")
        with self._writing:
            while unsent and not self.broken.is_set():
                try:
                    unsent = unsent[os.write(self._outgoing, unsent) :]
                except BlockingIOError:
                    select.select([], [self._outgoing], [])
                except OSError:
                    self.broken.set()

    def _read(self) -> bytes:
        while True:
            try:
                return os.read(self._incoming, _CHUNK_BYTES)
            except BlockingIOError:
                select.select([self._incoming], [], [])
            except OSError:
                return b""
