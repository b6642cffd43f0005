"""What the index keeps of each file, and its cache on disk. If that is damaged, the files are parsed again."""

import contextlib
import hashlib
import importlib.util
import marshal
import os
import sqlite3
import sys
import threading
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jade_mcp
from jade_mcp.index import disk
from jade_mcp.index.roles import Role, role_of
from jade_mcp.syntax.model import Declaration, Import, Outline
from jade_mcp.workspace.positions import Span

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS records (path BLOB PRIMARY KEY, crc INTEGER, record BLOB);
    CREATE TABLE IF NOT EXISTS terms (path BLOB PRIMARY KEY, checksum INTEGER, crc INTEGER, terms BLOB);
"""
_BODY = Declaration._fields.index("body")


class Record(NamedTuple):
    """A file's outline, packed into a fifth of the memory of its objects, and the state of the file."""

    stamp: disk.Stamp
    checksum: int  # of the bytes that were parsed
    head: bytes  # imports, package and the state of the parse
    declarations: bytes
    names: str  # one a line

    def outline(self) -> Outline:
        rows = marshal.loads(self.declarations)
        fields = ((*row[:_BODY], row[_BODY] and Span._make(row[_BODY]), *row[_BODY + 1 :]) for row in rows)
        return self.outline_head(tuple(map(Declaration._make, fields)))

    def outline_head(self, declarations: tuple[Declaration, ...] = ()) -> Outline:
        imports, package, has_errors, fallback = marshal.loads(self.head)
        return Outline(declarations, tuple(map(Import._make, imports)), package, has_errors, fallback)


def checksum(data: bytes) -> int:
    return zlib.crc32(data) << 30 | len(data)


def record(stamp: disk.Stamp, data: bytes, outline: Outline) -> Record:
    rows = [(*each[:_BODY], each.body and tuple(each.body), *each[_BODY + 1 :]) for each in outline.declarations]
    head = [tuple(each) for each in outline.imports], outline.package, outline.has_errors, outline.fallback
    names = "\n".join(dict.fromkeys(each.name for each in outline.declarations))
    return Record(stamp, checksum(data), marshal.dumps(head), marshal.dumps(rows), names)


def is_indexed(path: str) -> bool:
    """A lock file or a minified script takes seconds to parse, changes often, and declares nothing worth finding."""
    return role_of(path) is not Role.DATA


class Store:
    """Keeps records and search terms between runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._connection: sqlite3.Connection | None = None
        self._closed = False
        self._lock = threading.Lock()

    def records(self) -> dict[str, Record]:
        rows = self._run("SELECT path, crc, record FROM records")
        return {os.fsdecode(path): Record._make(marshal.loads(blob)) for path, crc, blob in rows if _whole(crc, blob)}

    def terms(self, path: str, checksum: int) -> bytes | None:
        rows = self._run("SELECT crc, terms FROM terms WHERE path = ? AND checksum = ?", (os.fsencode(path), checksum))
        return next((blob for crc, blob in rows if _whole(crc, blob)), None)

    def save_records(self, records: Iterable[tuple[str, Record]]) -> None:
        packed = ((os.fsencode(path), marshal.dumps(tuple(record))) for path, record in records)
        self._write("REPLACE INTO records VALUES (?, ?, ?)", [(path, zlib.crc32(blob), blob) for path, blob in packed])

    def save_terms(self, terms: Iterable[tuple[str, int, bytes]]) -> None:
        rows = [(os.fsencode(path), checksum, zlib.crc32(blob), blob) for path, checksum, blob in terms]
        self._write("REPLACE INTO terms VALUES (?, ?, ?, ?)", rows)

    def forget(self, paths: Iterable[str]) -> None:
        rows = [(os.fsencode(path),) for path in paths]
        self._write("DELETE FROM records WHERE path = ?", rows)
        self._write("DELETE FROM terms WHERE path = ?", rows)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection:
                self._connection.close()

    def _write(self, statement: str, rows: list[Any]) -> None:
        if rows:
            self._run(statement, rows, many=True)

    def _run(self, statement: str, values: Any = (), many: bool = False) -> list[Any]:
        with self._lock:
            if self._closed:
                return []
            try:
                connection = self._connection = self._connection or self._open()
                with connection:
                    return (connection.executemany if many else connection.execute)(statement, values).fetchall()
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                    self._discard()
                return []

    def _open(self) -> sqlite3.Connection:
        name = f"index-{_version()}.db"
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._remove(keep=name)
            os.close(os.open(self._folder / name, os.O_CREAT | os.O_RDWR, 0o600))
            return _connect(self._folder / name)
        return _connect(":memory:")

    def _discard(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        with contextlib.suppress(OSError):
            self._remove()

    def _remove(self, keep: str = "") -> None:
        for file in self._folder.glob("index-*.db*"):
            if not (keep and file.name.startswith(keep)):
                file.unlink(missing_ok=True)


def _connect(location: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(location, timeout=0.2, check_same_thread=False)
    try:
        connection.executescript(_SCHEMA)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _whole(crc: object, blob: object) -> bool:
    # SQLite does not notice damage inside a value, and marshal does not survive it.
    return isinstance(blob, bytes) and zlib.crc32(blob) == crc


def _version() -> str:
    """Changes with any file of the package, so with each language's rules too, and with the grammars at hand."""
    stamps = []
    for folder, folders, names in os.walk(jade_mcp.__path__[0]):
        folders[:] = set(folders) - {"__pycache__"}
        stamps += [(name, os.lstat(f"{folder}/{name}").st_mtime_ns) for name in names]
    has_pack = importlib.util.find_spec("tree_sitter_language_pack") is not None
    return hashlib.sha256(repr((jade_mcp.__version__, sys.version, sorted(stamps), has_pack)).encode()).hexdigest()[:12]
