"""Parsing in a process of its own, at low priority: a thread would hold the GIL against the calls being answered."""

import contextlib
import gc
import marshal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.index import disk
from jade_mcp.index.store import Record, is_indexed, record
from jade_mcp.index.terms import extract_terms
from jade_mcp.platform.process import Child, Children, lower_priority
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import fresh_outline
from jade_mcp.workspace.text import decode

_NICENESS = 5
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_READY = b"!"
UNPARSED = Outline((), fallback="the parser failed on this file")


class IndexedFile(NamedTuple):
    """What the worker sends back for one file."""

    path: str
    record: Record
    terms: bytes


class Worker:
    """The parsing process. `module` is a program that is handed its languages, then calls `serve`."""

    def __init__(self, children: Children, root: str, module: str) -> None:
        self._module = module
        self._children = children
        self._root = root
        self._child: Child | None = None

    def another(self) -> "Worker":
        return Worker(self._children, self._root, self._module)

    def parse(self, paths: Sequence[str]) -> Iterator[IndexedFile]:
        """A result for each path. A file that kills the process is marked so, and the rest go to a new one."""
        while paths:
            if self._child and self._child.poll() is not None:
                self.close()
            child = self._child or self._start()
            done = 0
            try:
                assert child.stdin and child.stdout
                child.stdin.write(marshal.dumps(list(paths)))
                child.stdin.flush()
                for path in paths:
                    fields, terms = marshal.load(child.stdout)
                    yield IndexedFile(path, Record._make(fields), terms)
                    done += 1
                return
            except (EOFError, OSError, ValueError):
                self.close()
                # With the checksum, the server will not try the same bytes itself; without a stamp, the next run will.
                data = disk.read(self._root, paths[done])[1] or b""
                yield IndexedFile(paths[done], record(disk.MISSING, data, UNPARSED), b"")
                paths = paths[done + 1 :]

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            self._children.end(child)
            with contextlib.suppress(OSError):
                child.communicate()

    def _start(self) -> Child:
        command = [sys.executable, "-P", "-m", self._module, self._root]
        self._child = child = self._children.start(
            command, cwd=Path("/"), stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        if not child.stdout or child.stdout.read(1) != _READY:
            self.close()
            raise Unavailable("the indexing process did not start")
        return child


def _parse(root: str, path: str) -> tuple[Record, bytes]:
    stamp, data = disk.read(root, path)
    decoded = decode(data, path) if data is not None and is_indexed(path) else None
    if data is None or decoded is None:
        return record(stamp, b"", Outline(())), b""
    parsed = fresh_outline(path, decoded[0])
    return record(stamp, data, parsed), extract_terms(path, decoded[0], parsed)


def serve(root: str) -> None:
    requests, results = sys.stdin.buffer, sys.stdout.buffer
    lower_priority(_NICENESS)
    # Parsing makes few cycles and a great many objects.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    results.write(_READY)
    results.flush()
    while True:
        try:
            paths = marshal.load(requests)
        except EOFError:
            return
        for path in paths:
            parsed, terms = _parse(root, path)
            results.write(marshal.dumps((tuple(parsed), terms)))
            results.flush()
