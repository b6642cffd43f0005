"""The record of revisions, checkpoints and events, with every version of a file that a write replaced."""

import hashlib
import json
import os
import re
import time
import zlib
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from jade_mcp import limits
from jade_mcp.errors import BadArgument, NotFound, Unavailable, first_few
from jade_mcp.workspace.authors import Author, Authors
from jade_mcp.workspace.database import Database
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.text import printable

Origin = Literal["start", "edit", "run", "job", "outside", "recovery"]
# The commit that was checked out, by the folder of each repository concerned. The root is the empty string.
Heads = Mapping[str, str]
_SECONDS_A_DAY = 86_400
_POINT = re.compile(r"(r|cp-?)?(\d{1,15})")
_NAMES_IN_AN_EVENT = 4


class Version(NamedTuple):
    """A file's content and mode, as the journal names them."""

    sha256: str
    mode: int


_Pair = tuple[str, Version | None, Version | None]


class Entry(NamedTuple):
    """One file's change in one revision. None is a file that does not exist."""

    revision: int
    origin: Origin
    heads: Heads
    path: str
    before: Version | None
    after: Version | None


class Point(NamedTuple):
    """A revision or a checkpoint, by the id that callers use. Only a checkpoint has a `head`.

    `dirty` names the files that differed from that head, where it is known. The journal follows those.
    """

    id: str
    revision: int
    head: str | None = None
    dirty: Sequence[str] | None = None


class Event(NamedTuple):
    """One line of the log of revisions, checkpoints and jobs."""

    number: int
    time: float
    kind: str
    text: str


def version_of(state: FileState | None) -> Version | None:
    return Version(state.sha256, state.mode) if state else None


def parse_revision(text: str) -> int:
    match = _POINT.fullmatch(text.strip().lower())
    if not match or match[1] not in (None, "r"):
        raise BadArgument(f"{text[:40]!r} is not a revision, such as r7")
    return int(match[2])


def is_point(text: str) -> bool:
    return bool((match := _POINT.fullmatch(text.strip().lower())) and match[1])


class Journal:
    """A worktree's history. Whoever adds a revision holds `database.exclusive()`."""

    def __init__(self, database: Database, author: Author) -> None:
        self.database = database
        self.authors = Authors(database, author)
        self._query = database.query

    @property
    def revision(self) -> int:
        return int(self._query("SELECT number FROM revisions WHERE NOT pending ORDER BY number DESC LIMIT 1")[0][0])

    def unfinished(self) -> int | None:
        """The revision that is being written, or whose writer died."""
        number, pending = self._query("SELECT number, pending FROM revisions ORDER BY number DESC LIMIT 1")[0]
        return int(number) if pending else None

    def begin(self, changes: Sequence[Change], label: str, heads: Heads, folders: Sequence[str]) -> int:
        """Durably record an edit before any file is touched. `folders` are the ones it will make."""
        with self.database.transaction(durable=True):
            pairs = [(change.path, self._store(change.before), self._store(change.after)) for change in changes]
            return self._add("edit", label, heads, folders, pairs)

    def finish(self, number: int) -> None:
        with self.database.transaction(durable=True):
            self._finish(number)

    def discard(self, number: int) -> None:
        with self.database.transaction(durable=True):
            self._delete(number)

    def record(
        self,
        origin: Origin,
        found: Sequence[tuple[str, Version | None, FileState | None]],
        replacing: int = 0,
        label: str = "",
        heads: Heads | None = None,
        folders: Sequence[str] = (),
        uncovered: Sequence[str] = (),
    ) -> int:
        """Record changes that are on disk already, in place of the unfinished revision `replacing`.

        `uncovered` are files that changed too, but whose versions could not be kept.
        """
        with self.database.transaction(durable=origin != "outside"):
            self._delete(replacing)
            pairs = [(path, old, self._store(new)) for path, old, new in found]
            number = self._add(origin, label or origin, heads or {}, folders, pairs)
            for path in uncovered:
                self._query("INSERT INTO uncovered VALUES (?, ?)", number, os.fsencode(path))
            self._finish(number)
            return number

    def claim(self, after: int, origin: Origin, heads: Heads, only: Container[int] | None = None) -> set[int]:
        """Put down to a writer what other calls noticed of its writes while it ran. Returns those revisions."""
        # A job that ran beside a `run`, and ended first, has taken the writes of both.
        also = "job" if origin == "run" else "outside"
        with self.database.transaction():
            rows = self._query(
                "SELECT number FROM revisions WHERE number > ? AND origin IN ('outside', ?)", after, also
            )
            rows = [row for row in rows if only is None or row[0] in only]
            for (number,) in rows:
                self._query(
                    "UPDATE revisions SET origin = ?, head = ? WHERE number = ?", origin, _packed(heads), number
                )
                self.authors.sign(number)
        return {number for (number,) in rows}

    def make_room(self, changes: Sequence[Change], moment: float) -> None:
        """Before an edit of files that a command may have written since `moment`, when the journal did not know them.

        The command alone knows what they held. It will `backdate` this revision, which as yet changes nothing.
        """
        changed = {os.fsdecode(path) for (path,) in self._query("SELECT DISTINCT path FROM changes")}
        met = "SELECT 1 FROM known WHERE path = ? AND time < ?"
        new = [it for it in changes if it.path not in changed and not self._query(met, os.fsencode(it.path), moment)]
        if new:
            self.record("outside", [(it.path, version_of(it.before), it.before) for it in new])

    def backdate(self, states: Mapping[str, FileState | None], revision: int, moment: float) -> list[str]:
        """Say what files held at `revision` and `moment`. The journal may have met them later, already changed.

        Returns those for which it is too late: undoing another's edit must bring back what that edit replaced.
        """
        too_late = []
        with self.database.transaction():
            firsts = {entry.path: entry for entry in reversed(self.entries(revision))}
            met_earlier = self._changed_by(revision) if firsts else set()
            others, older = self.authors.others(), self.authors.begun_before(moment, revision)
            for path, state in states.items():
                name, version, first = os.fsencode(path), self._store(state) or (None, None), firsts.get(path)
                if first and (path in met_earlier or first.revision in older or first.before == version_of(state)):
                    continue
                if first and first.origin == "edit" and first.revision in others:
                    too_late.append(path)
                elif first:
                    change = "UPDATE changes SET before_hash = ?, before_mode = ? WHERE revision = ? AND path = ?"
                    self._query(change, *version, first.revision, name)
                else:
                    self._query("DELETE FROM known WHERE path = ? AND time >= ?", name, moment)
                    self._query("INSERT OR IGNORE INTO known VALUES (?, ?, ?, '', ?)", name, *version, moment)
        return too_late

    def _changed_by(self, revision: int) -> set[str]:
        """The files that have changed both up to a revision and since."""
        paths = "SELECT path FROM changes WHERE revision"
        return {
            os.fsdecode(path) for (path,) in self._query(f"{paths} <= ? AND path IN ({paths} > ?)", revision, revision)
        }

    def uncovered(self, after: int) -> list[str]:
        rows = self._query("SELECT DISTINCT path FROM uncovered WHERE revision > ? ORDER BY path", after)
        return [os.fsdecode(path) for (path,) in rows]

    def made_by_jobs(self) -> set[str]:
        """The files that a job made, and that no edit has touched."""
        rows = self._query(
            "SELECT path FROM changes JOIN revisions ON number = revision GROUP BY path"
            " HAVING min(origin = 'job') AND max(before_hash IS NULL)"
        )
        return {os.fsdecode(path) for (path,) in rows}

    def entries(self, after: int, pending: bool = False, touched_since: int = 0) -> list[Entry]:
        """With `touched_since`, only those of the files that have changed since that revision."""
        touched = f"AND path IN (SELECT path FROM changes WHERE revision > {touched_since:d})" if touched_since else ""
        rows = self._query(
            "SELECT revision, origin, head, path, before_hash, before_mode, after_hash, after_mode FROM changes"
            f" JOIN revisions ON number = revision WHERE revision > ? AND pending = ? {touched}"
            " ORDER BY revision, changes.rowid",
            after,
            pending,
        )
        return [
            Entry(row[0], row[1], _unpacked(row[2]), os.fsdecode(row[3]), _version(*row[4:6]), _version(*row[6:]))
            for row in rows
        ]

    def changed_since(self, revision: int) -> list[str]:
        return sorted({entry.path for entry in self.entries(revision)})

    def folders_made(self, after: int, by: Sequence[Origin] = ()) -> list[str]:
        rows = self._query("SELECT origin, folders FROM revisions WHERE number > ?", after)
        return [folder for origin, folders in rows if not by or origin in by for folder in json.loads(folders)]

    def load(self, version: Version | None) -> FileState | None:
        if version is None:
            return None
        with suppress(zlib.error, IndexError):
            data = zlib.decompress(self._query("SELECT data FROM blobs WHERE hash = ?", version.sha256)[0][0])
            if hashlib.sha256(data).hexdigest() == version.sha256:
                return FileState(data, version.mode)
        raise Unavailable(f"the journal's copy of a file (digest={version.sha256[:12]}) is damaged")

    def known(self, path: str) -> tuple[Version | None] | None:
        """The version that Jade last read or wrote, if it has done either."""
        rows = self._query("SELECT hash, mode FROM known WHERE path = ?", os.fsencode(path))
        return (_version(*rows[0]),) if rows else None

    def known_stamps(self) -> dict[str, str]:
        return {os.fsdecode(path): stamp for path, stamp in self._query("SELECT path, stamp FROM known")}

    def remember(self, path: str, state: FileState | None) -> None:
        with self.database.transaction():
            row = (os.fsencode(path), *(self._store(state) or (None, None)), time.time())
            self._query("INSERT OR IGNORE INTO known VALUES (?, ?, ?, '', ?)", *row)

    def restamp(self, stamps: Iterable[tuple[str, str]]) -> None:
        with self.database.transaction():
            for path, stamp in stamps:
                self._query("UPDATE known SET stamp = ? WHERE path = ?", stamp, os.fsencode(path))

    def add_checkpoint(self, note: str, head: str, dirty: Sequence[str] | None) -> Point:
        with self.database.transaction(durable=True):
            revision = self.revision
            self._query("INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?)", revision, note, head, json.dumps(dirty))
            name = f"cp-{self._query('SELECT max(number) FROM checkpoints')[0][0]}"
            self._log("checkpoint", " · ".join(filter(None, [f"{name} at r{revision}", " ".join(note.split())])))
        return Point(name, revision, head, dirty)

    def point(self, text: str) -> Point:
        """What `r7` or `cp-2` names, provided that the journal still reaches back to it."""
        match = _POINT.fullmatch(text.strip().lower())
        if not match or not match[1]:
            raise BadArgument(f"{text[:40]!r} is neither a checkpoint (cp-2) nor a revision (r7)")
        number = int(match[2])
        if match[1] == "r":
            point = Point(f"r{number}", number)
            if not 1 <= number <= self.revision:
                raise NotFound(f"there is no r{number}; the workspace is at r{self.revision}")
        elif rows := self._query("SELECT revision, head, dirty FROM checkpoints WHERE number = ?", number):
            point = Point(f"cp-{number}", rows[0][0], rows[0][1], json.loads(rows[0][2]))
        else:
            last = self._query("SELECT max(number) FROM checkpoints")[0][0]
            raise NotFound(f"there is no cp-{number}; " + (f"the last is cp-{last}" if last else "none was made"))
        if point.revision < (oldest := self.oldest()):
            kept = f"{limits.JOURNAL_DAYS} days or {limits.JOURNAL_BYTES // limits.MB:,} MB"
            raise NotFound(f"{point.id} is past the journal's limit ({kept}); the oldest revision left is r{oldest}")
        return point

    def log(self, kind: str, text: str) -> None:
        # An event is not worth failing the call that it describes.
        with suppress(Unavailable), self.database.transaction():
            self._log(kind, text)

    def events(self, after: int = 0) -> list[Event]:
        return [Event(*row) for row in self._query("SELECT * FROM events WHERE number > ? ORDER BY number", after)]

    def prune(self) -> None:
        """Drop what is past the journal's limits, oldest first. The last revision can always be undone."""
        cutoff = time.time() - limits.JOURNAL_DAYS * _SECONDS_A_DAY
        aged = self._query("SELECT max(number) FROM revisions WHERE time < ? AND NOT pending", cutoff)[0][0]
        if aged and aged > self.oldest():
            self._forget(aged, cutoff)
        while self.database.size() > limits.JOURNAL_BYTES and (spare := self.revision - 1 - self.oldest()) > 0:
            upto = self.oldest() + max(spare // 10, 1)
            self._forget(upto, self._query("SELECT time FROM revisions WHERE number = ?", upto)[0][0])

    def _forget(self, upto: int, before: float) -> None:
        with self.database.transaction():
            self._query("DELETE FROM changes WHERE revision <= ?", upto)
            self._query("DELETE FROM writers WHERE revision <= ?", upto)
            self._query("DELETE FROM uncovered WHERE revision <= ?", upto)
            self._query("DELETE FROM revisions WHERE number < ?", upto)
            self._query("DELETE FROM events WHERE time < ?", before)
            self._query("DELETE FROM known WHERE time < ? AND path NOT IN (SELECT path FROM changes)", before)
            self._query(
                "DELETE FROM blobs WHERE hash NOT IN (SELECT coalesce(hash, '') FROM known UNION"
                " SELECT coalesce(before_hash, '') FROM changes UNION SELECT coalesce(after_hash, '') FROM changes)"
            )
        self._query("PRAGMA incremental_vacuum")

    def oldest(self) -> int:
        return int(self._query("SELECT min(number) FROM revisions")[0][0])

    def _store(self, state: FileState | None) -> Version | None:
        if state and not self._query("SELECT 1 FROM blobs WHERE hash = ?", state.sha256):
            self._query("INSERT INTO blobs VALUES (?, ?)", state.sha256, zlib.compress(state.data, 1))
        return version_of(state)

    def _add(self, origin: Origin, label: str, heads: Heads, folders: Sequence[str], pairs: Sequence[_Pair]) -> int:
        number = self.revision + 1
        row = (number, time.time(), origin, printable(label), _packed(heads), json.dumps(list(folders)))
        self._query("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, 1)", *row)
        if origin != "outside":
            self.authors.sign(number)
        for path, before, after in pairs:
            versions = (*(before or (None, None)), *(after or (None, None)))
            self._query("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", number, os.fsencode(path), *versions)
        return number

    def _delete(self, number: int) -> None:
        self._query("DELETE FROM changes WHERE revision = ?", number)
        self._query("DELETE FROM revisions WHERE number = ?", number)

    def _finish(self, number: int) -> None:
        self._query("UPDATE revisions SET pending = 0 WHERE number = ?", number)
        self._query(
            "INSERT OR REPLACE INTO known SELECT path, after_hash, after_mode, '', ? FROM changes WHERE revision = ?",
            time.time(),
            number,
        )
        label = self._query("SELECT label FROM revisions WHERE number = ?", number)[0][0]
        names = first_few(self.changed_since(number - 1), _NAMES_IN_AN_EVENT)
        self._log("revision", f"r{number} {label} · {names}".removesuffix(" · "))

    def _log(self, kind: str, text: str) -> None:
        self._query("INSERT INTO events VALUES (NULL, ?, ?, ?)", time.time(), kind, printable(text))


def _version(sha256: str | None, mode: int) -> Version | None:
    return Version(sha256, mode) if sha256 else None


def _packed(heads: Heads) -> str:
    """The root's commit alone, unless repositories inside it are concerned too."""
    return json.dumps(heads) if any(heads) else heads.get("", "")


def _unpacked(column: str) -> Heads:
    return dict(json.loads(column)) if column.startswith("{") else {"": column}
