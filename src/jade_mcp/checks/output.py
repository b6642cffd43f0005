"""A job's output in bounded memory: its head, its tail, and how much fell between."""

import re
import threading

from jade_mcp import limits

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9]|[=>78M])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_LAST_LINE_WINDOW = 2000


def readable(data: bytes) -> str:
    """The text as a terminal would have left it: no colours, and only the last state of a progress bar."""
    text = _CONTROLS.sub("", _ESCAPES.sub("", data.decode("utf-8", "replace")))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


class Output:
    """The head and the tail of what a job has printed."""

    def __init__(self, limit: int = limits.JOB_OUTPUT_BYTES) -> None:
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            room = self._half - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            if (excess := len(self._tail) - self._half) > 0:
                del self._tail[:excess]
                self._dropped += excess

    @property
    def size(self) -> int:
        return len(self._head) + len(self._tail)

    def text(self) -> str:
        with self._lock:
            gap = f"\n[{self._dropped:,} bytes of output left out]\n".encode() if self._dropped else b""
            data = bytes(self._head + gap + self._tail)
        return readable(data)

    def last_line(self) -> str:
        with self._lock:
            data = bytes(self._head[-_LAST_LINE_WINDOW:] + self._tail[-_LAST_LINE_WINDOW:])
        return readable(data).rstrip().rpartition("\n")[2].strip()[:160]
