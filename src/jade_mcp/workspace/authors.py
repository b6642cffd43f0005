"""Which connection wrote each revision, and which have a command running that may be writing too."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.errors import Unavailable
from jade_mcp.platform.process import is_running
from jade_mcp.workspace.database import Database

_CLOCK_LAG_SECONDS = 0.02
# Earlier releases reuse the number of a revision that they roll back, and leave its writers behind.
_SIGNED = "revisions LEFT JOIN writers ON writers.revision = number AND writers.time = revisions.time"


@dataclass(frozen=True)
class Author:
    """One connection, and when it opened."""

    name: str = field(default_factory=lambda: os.urandom(8).hex())
    since: float = field(default_factory=time.time)


class Authors:
    """A revision has several writers if their commands ran at once: nothing tells which of them wrote a file."""

    def __init__(self, database: Database, author: Author) -> None:
        self._database, self._query, self._author = database, database.query, author

    def sign(self, revision: int) -> None:
        """Make this connection the revision's only writer."""
        self._query("DELETE FROM writers WHERE revision = ?", revision)
        self._add(revision, self._author.name)

    def mine(self) -> set[int]:
        """The edits and commands of this connection, with those that it shares."""
        return self._numbers("origin IN ('edit', 'run') AND connection = ?", self._author.name)

    def others(self) -> set[int]:
        """The revisions that other connections have written, alone or not, since this one opened."""
        condition = "origin IN ('edit', 'run', 'job') AND connection IS NOT ? AND revisions.time >= ?"
        return self._numbers(condition, self._author.name, self._author.since)

    @contextmanager
    def running(self) -> Iterator[int]:
        """Let other connections know of a command while it runs. Gives its number."""
        with self._database.transaction():
            self._query("DELETE FROM commands WHERE time < ?", time.time() - 2 * limits.JOB_SECONDS)
            self._query("INSERT INTO commands VALUES (NULL, ?, ?, ?)", self._author.name, os.getpid(), time.time())
            command = self._query("SELECT last_insert_rowid()")[0][0]
        try:
            yield command
        finally:
            with suppress(Unavailable), self._database.transaction():
                self._query("DELETE FROM commands WHERE number = ? AND connection = ?", command, self._author.name)

    def share(self, revisions: Iterable[int], began: float) -> None:
        """These hold what was written since `began`, which may be the work of others' commands that still run."""
        with self._database.transaction():
            rows = self._query(
                "SELECT number, connection, process FROM commands WHERE connection != ? AND time >= ?",
                self._author.name,
                time.time() - 2 * limits.JOB_SECONDS,
            )
            for revision in revisions:
                self._query("UPDATE writers SET began = ? WHERE revision = ?", began, revision)
                for command, connection, process in rows:
                    if is_running(process):
                        self._add(revision, connection, command)

    def running_since(self) -> float | None:
        """When the oldest command began that any connection still runs, by a file system's clock, which lags."""
        rows = self._query("SELECT time, process FROM commands WHERE time >= ?", time.time() - 2 * limits.JOB_SECONDS)
        return min((began - _CLOCK_LAG_SECONDS for began, process in rows if is_running(process)), default=None)

    def shared_with(self, command: int) -> set[int]:
        """The revisions that others have recorded, and that may hold this command's writes."""
        return self._numbers("command = ? AND connection = ?", command, self._author.name)

    def begun_before(self, moment: float, after: int) -> set[int]:
        """The revisions since `after` of the commands and jobs that began before `moment`."""
        return self._numbers("number > ? AND began < ?", after, moment)

    def _add(self, revision: int, connection: str, command: int | None = None) -> None:
        insert = "INSERT INTO writers SELECT number, time, ?, ?, NULL FROM revisions WHERE number = ?"
        self._query(insert, connection, command, revision)

    def _numbers(self, condition: str, *values: object) -> set[int]:
        return {number for (number,) in self._query(f"SELECT number FROM {_SIGNED} WHERE {condition}", *values)}
