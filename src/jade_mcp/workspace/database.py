"""The journal's SQLite file: opening it, locking it between servers, and setting aside one that cannot be used."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from jade_mcp import limits
from jade_mcp.errors import Busy, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.files import identity_of, locked
from jade_mcp.workspace.state import make_private

FORMAT = 1
# Paths are blobs, since a file's name need not be UTF-8. Two servers may make the tables at once.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS revisions (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, origin TEXT NOT NULL, label TEXT NOT NULL,
    head TEXT NOT NULL, folders TEXT NOT NULL, pending INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS changes (
    revision INTEGER NOT NULL, path BLOB NOT NULL,
    before_hash TEXT, before_mode INTEGER, after_hash TEXT, after_mode INTEGER);
CREATE INDEX IF NOT EXISTS changes_by_revision ON changes (revision);
CREATE TABLE IF NOT EXISTS known (
    path BLOB PRIMARY KEY, hash TEXT, mode INTEGER, stamp TEXT NOT NULL, time REAL NOT NULL);
CREATE TABLE IF NOT EXISTS checkpoints (
    number INTEGER PRIMARY KEY, revision INTEGER NOT NULL, note TEXT NOT NULL, head TEXT NOT NULL, dirty TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);
INSERT OR IGNORE INTO revisions VALUES (1, CAST(strftime('%s') AS REAL), 'start', '', '', '[]', 0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Not in every journal of this format, since earlier releases neither make nor read them.
_ADDITIONS = """
CREATE TABLE IF NOT EXISTS uncovered (revision INTEGER NOT NULL, path BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS writers (
    revision INTEGER NOT NULL, time REAL NOT NULL, connection TEXT NOT NULL, command INTEGER, began REAL);
CREATE INDEX IF NOT EXISTS writers_by_revision ON writers (revision);
CREATE TABLE IF NOT EXISTS commands (
    number INTEGER PRIMARY KEY AUTOINCREMENT, connection TEXT NOT NULL, process INTEGER NOT NULL, time REAL NOT NULL);
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# A larger journal takes too long to check at every start; its damage shows when it is reached.
_CHECKED_WHOLE_BYTES = 8 * limits.MB


class _Unusable(Exception):
    pass


_FAILURES = (OSError, sqlite3.Error, _Unusable)


class Database:
    """The journal's tables. If their folder cannot be written, `problem` says so and they live in memory."""

    def __init__(self, folder: Path, notify: Callable[[str], None]) -> None:
        self._file = folder / "journal.db"
        self._notify = notify
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._damaged = False
        self._using = threading.RLock()
        self._writing = threading.RLock()
        self._depth = 0
        self._holders_patience = 0.0
        self._stuck: set[Literal["lock", "file"]] = set()
        self.problem = ""

    @contextmanager
    def exclusive(self, deadline: Deadline | None = None) -> Iterator[None]:
        """Keeps out every other thread, and every other server on this root. Re-entrant."""
        deadline = deadline or Deadline(limits.LOCK_SECONDS)
        with self._noting_delays(), ExitStack() as held:
            if not deadline.wait(lambda seconds: self._writing.acquire(timeout=seconds)):
                raise Busy(f"another call has held the journal for {deadline.seconds:g} s", "Repeat the call.")
            held.callback(self._writing.release)
            if not self._depth:
                self._holders_patience = deadline.seconds
                try:
                    held.enter_context(locked(make_private(self._file.parent) / "lock", deadline))
                    self._stuck.discard("lock")
                except OSError as error:
                    if self._connection and not self.problem:
                        raise Unavailable(
                            f"cannot lock the journal in {self._file.parent}: {error.strerror}"
                        ) from error
                    # Without the lock the file is not safe to use, but reads must go on.
                    if not self._is_current():
                        self._keep_in_memory(error)
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1

    def brief_wait(self) -> Deadline:
        """For a read, which can do without the journal. Behind a holder that is stuck, only the first one waits."""
        return Deadline(0 if self._stuck else limits.READ_LOCK_SECONDS)

    @contextmanager
    def _noting_delays(self) -> Iterator[None]:
        try:
            yield
        except Busy:
            self._stuck.add("lock")
            raise

    def open(self) -> bool:
        """Open the file, or open it again if it was removed or set aside. True if it did either."""
        if self._is_current():
            return False
        # Only setting a journal aside needs the lock, whose library is slow to load.
        with self._using, suppress(*_FAILURES):
            self._connect()
        if not self._is_current():
            with self.exclusive(), self._using:
                self._replace()
        return True

    def require_writable(self) -> None:
        if self.problem:
            raise Unavailable(
                f"edits are off, since they could not be undone: {self.problem}",
                "Set JADE_STATE_DIR to a writable folder and restart Jade.",
            )

    def query(self, sql: str, *values: object) -> list[Any]:
        if self._connection is None:
            self.open()
        try:
            with self._using:
                assert self._connection
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                self._damaged = True
                raise Unavailable("the journal is damaged", "Repeat the call: Jade will start a new one.") from error
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                self._stuck.add("file")
            raise Unavailable(f"the journal in {self._file.parent} cannot be used: {error}") from error

    @contextmanager
    def transaction(self, durable: bool = False) -> Iterator[None]:
        """`durable` waits for the disk, so that what was written survives a power cut."""
        if self._connection is None:
            self.open()
        with self._using:
            self.query(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            patience = self._holders_patience if self._depth else self.brief_wait().seconds
            self.query(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
            self.query("BEGIN IMMEDIATE")
            self._stuck.discard("file")
            try:
                yield
                self.query("COMMIT")
            except BaseException:
                with suppress(Unavailable):
                    self.query("ROLLBACK")
                raise

    def size(self) -> int:
        used = "SELECT (page_count - freelist_count) * page_size"
        return int(self.query(f"{used} FROM pragma_page_count, pragma_freelist_count, pragma_page_size")[0][0])

    def close(self) -> None:
        with self._using:
            if self._connection:
                self._connection.close()

    def _is_current(self) -> bool:
        return self._connection is not None and not self._damaged and self._identity == identity_of(self._file)

    def _replace(self) -> None:
        try:
            try:
                self._connect()
            except _Unusable as reason:
                self._set_aside(str(reason))
                self._connect()
        except _FAILURES as error:
            self._keep_in_memory(error)

    def _keep_in_memory(self, error: Exception) -> None:
        self.problem = f"the state folder {self._file.parent} cannot be written ({getattr(error, 'strerror', error)})"
        memory = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        memory.executescript(_SCHEMA + _ADDITIONS)
        self._connection, self._identity, self._damaged = memory, identity_of(self._file), False

    def _connect(self) -> None:
        if self._is_current():
            return
        if self._damaged:
            raise _Unusable("is damaged")
        self.close()
        # Another server may have started the new one already.
        if self._identity:
            self._identity = None
            self._notify("The journal was deleted: its history is lost, and revisions start again at r1.")
        if not self._file.exists():
            # Closing a descriptor of an open database would drop SQLite's locks on it.
            os.close(os.open(make_private(self._file.parent) / self._file.name, os.O_RDWR | os.O_CREAT, 0o600))
        if not os.access(self._file, os.W_OK):
            raise PermissionError(13, "Permission denied")
        identity = identity_of(self._file)
        connection = sqlite3.connect(self._file, timeout=30, check_same_thread=False, isolation_level=None)
        try:
            _prepare(connection, check=self._file.stat().st_size <= _CHECKED_WHOLE_BYTES)
        except (sqlite3.DatabaseError, _Unusable) as error:
            connection.close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (*_DAMAGE, sqlite3.SQLITE_ERROR):
                raise _Unusable("is damaged") from error
            raise
        self._connection, self._identity, self.problem = connection, identity, ""

    def _set_aside(self, reason: str) -> None:
        self.close()
        self._damaged, self._identity = False, None
        aside = self._file.with_name(f"journal-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.db")
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                os.rename(f"{self._file}{suffix}", f"{aside}{suffix}")
        self._notify(f"The journal {reason}; it is kept as {aside}. Revisions and checkpoints start again at r1.")


def _prepare(connection: sqlite3.Connection, check: bool) -> None:
    found = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise _Unusable(f"is from a newer Jade (format {found})")
    if found == 0:
        connection.executescript(f"PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; {_SCHEMA}")
    elif check and connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise _Unusable("is damaged")
    for table in ("blobs", "changes", "known", "checkpoints", "events"):
        connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall()
    if not connection.execute("SELECT 1 FROM revisions LIMIT 1").fetchall():
        raise _Unusable("is damaged")
    connection.executescript(_ADDITIONS)
