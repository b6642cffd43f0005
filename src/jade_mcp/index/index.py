"""Every file's outline, and where each name is declared: built in the background, cached on disk, kept current."""

import itertools
import logging
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping

from jade_mcp.errors import JadeError
from jade_mcp.index import disk
from jade_mcp.index.contents import Contents
from jade_mcp.index.patterns import Pattern, whole_word
from jade_mcp.index.store import Record, Store, checksum, is_indexed, record
from jade_mcp.index.terms import extract_terms
from jade_mcp.index.worker import UNPARSED, Worker
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.memory import release_free_memory
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import outline as parse
from jade_mcp.syntax.outline import remember
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import decode
from jade_mcp.workspace.workspace import Workspace

# Up to this many files are parsed sooner than a worker process starts.
_PARSED_IN_PLACE = 48
_BATCH = 32
_FILES_PER_WORKER, _MOST_WORKERS = 500, 4
_UNPACKED_OUTLINES, _UNPACKED_DECLARATIONS = 512, 40_000
_PROGRESS_SECONDS = 0.25
_NOTHING = Outline(())


class Index:
    """Answers which files declare a name, and what a file declares."""

    def __init__(self, workspace: Workspace, contents: Contents, worker: Worker) -> None:
        self._files = workspace.files
        self._root = str(workspace.root)
        self._contents = contents
        self._worker = worker
        self._store = Store(workspace.cache)
        self._records: dict[str, Record] = {}
        self._declared_in: dict[str, list[str]] = {}
        # A parse counts only if its file has not changed again since it was queued, which the ticket shows.
        self._pending: dict[str, int] = {}
        self._tickets = itertools.count()
        # Each file once, with the cursor at its last update, oldest first.
        self._updated: dict[str, int] = {}
        self._cursor = 0
        self._files_cursor: int | None = None
        self._unpacked: OrderedDict[tuple[str, int], Outline] = OrderedDict()
        self._unpacked_declarations = 0
        self._builder: threading.Thread | None = None
        self._closed = False
        self._lock = threading.RLock()
        self._outlines_lock = threading.Lock()

    def warm(self) -> None:
        """Start loading and indexing, without waiting for either."""
        threading.Thread(target=self._warm, name="jade-warm", daemon=True).start()

    def wait(self, seconds: float, progress: Callable[[int, int], None] | None = None) -> bool:
        """True once every file is indexed. `progress` is given the files done and the total, and may raise."""
        deadline = Deadline(seconds)
        while True:
            self._catch_up()
            builder, left = self._builder, deadline.remaining
            if not self._pending or left <= 0 or self._closed:
                return not self._pending
            if builder:
                builder.join(min(left, _PROGRESS_SECONDS))
            if progress and (pending := len(self._pending)):
                total = len(self._files.paths())
                progress(max(total - pending, 0), total)

    def files_with(self, word: str) -> list[str]:
        """The files whose text holds `word` as a whole identifier. Needs no parsing."""
        return self._contents.files_with(word)

    def files_with_any(self, words: Iterable[str], among: set[str]) -> list[str]:
        pattern = Pattern.any_of(map(whole_word, words))
        texts = ((path, self._contents.data(path)) for path in sorted(among))
        return [path for path, data in texts if pattern.first(data, 0, len(data))[0] >= 0]

    def outline(self, source: Source) -> Outline:
        """The outline of exactly this text, parsed only if it is not known."""
        found = self.outline_of(source.path, source.data, source.text)
        remember(source.path, source.text, found)
        return found

    def indexed(self, path: str) -> Outline:
        """One listed file's outline, parsed now if its turn has not come."""
        self._catch_up()
        self._parse_here([path])
        return self.last_indexed(path)

    def last_indexed(self, path: str) -> Outline:
        known = self._records.get(path)
        return self._unpack(path, known) if known else _NOTHING

    def head(self, path: str) -> Outline:
        """A file's imports and package as last indexed, without the cost of its declarations."""
        known = self._records.get(path)
        return known.outline_head() if known else _NOTHING

    def importing(self, words: Iterable[str]) -> set[str]:
        """The files whose imports hold any of these words, and perhaps some others."""
        encoded = [word.encode("utf-8", "surrogatepass") for word in words]
        with self._lock:
            return {path for word in encoded for path, known in self._records.items() if word in known.head}

    def declaring(self, name: str) -> list[str]:
        """The files that declare `name`. Complete even while indexing: the files that hold the word are parsed now."""
        self._catch_up()
        if self._pending:
            self._parse_here(self.files_with(name))
        return sorted(self.declared_in([name]))

    def declared_in(self, names: Iterable[str]) -> set[str]:
        """The files, of those indexed so far, that declare any of the names."""
        with self._lock:
            return {path for name in names for path in self._declared_in.get(name, ()) if path not in self._pending}

    def names(self, holding: str = "") -> list[str]:
        """Every name in the files indexed so far. Those that hold `holding`, in any case, are sure to be among them."""
        self._catch_up()
        if holding and self._pending:
            self._parse_here(self._contents.files_matching(Pattern(holding, ignore_case=True)))
        with self._lock:
            return list(self._declared_in)

    def updates_since(self, cursor: int) -> tuple[int, list[str]]:
        """The files indexed, indexed again or dropped since `cursor`. Start from 0."""
        self._catch_up()
        with self._lock:
            newer = itertools.takewhile(lambda path: self._updated[path] > cursor, reversed(self._updated))
            return self._cursor, list(newer)

    def __contains__(self, path: str) -> bool:
        return path in self._records

    def terms(self, path: str) -> bytes:
        """The packed search terms of an indexed file."""
        known = self._records.get(path)
        if known and not is_indexed(path):
            return extract_terms(path, "", _NOTHING)
        if known is None or not known.checksum:
            return b""
        if (packed := self._store.terms(path, known.checksum)) is not None:
            return packed
        data = disk.read(self._root, path)[1] or b""
        text = (decode(data, path) or ("",))[0]
        packed = extract_terms(path, text, self.outline_of(path, data, text))
        self._store.save_terms([(path, checksum(data), packed)])
        return packed

    def close(self) -> None:
        self._closed = True
        if builder := self._builder:
            builder.join(1)
        self._store.close()

    def _warm(self) -> None:
        try:
            self._catch_up()
            self._contents.load()
            release_free_memory()
        except (JadeError, OSError):
            pass  # The first call that needs the index meets the same fault, and has someone to tell.

    def _catch_up(self) -> None:
        with self._lock:
            if self._files_cursor is None:
                self._load()
            assert self._files_cursor is not None
            self._files_cursor, changed = self._files.changes_since(self._files_cursor)
            gone = [path for path in changed if path not in self._files]
            self._pending.update(zip(changed, self._tickets, strict=False))
            for path in gone:
                del self._pending[path]
                self._replace(path, None)
            self._store.forget(gone)
            if self._builder or self._closed or not self._pending:
                return
            if len(self._pending) > _PARSED_IN_PLACE:
                self._builder = threading.Thread(target=self._build, name="jade-index", daemon=True)
                self._builder.start()
                return
            few = list(self._pending)
        self._parse_here(few)

    def _load(self) -> None:
        cursor = self._files.cursor
        cached = self._store.records()
        for path in self._files.paths():
            known = cached.pop(path, None)
            if known and known.stamp != disk.MISSING and known.stamp == disk.stamp(self._root, path):
                self._replace(path, known)
            else:
                self._pending[path] = next(self._tickets)
        self._store.forget(cached)
        self._files_cursor = cursor

    def _build(self) -> None:
        count = min(os.cpu_count() or 1, _MOST_WORKERS, 1 + len(self._pending) // _FILES_PER_WORKER)
        claimed: set[str] = set()
        others = [
            threading.Thread(target=self._feed, args=(self._worker.another(), claimed), name="jade-index", daemon=True)
            for _ in range(count - 1)
        ]
        try:
            for thread in others:
                thread.start()
            self._feed(self._worker, claimed)
            for thread in others:
                thread.join()
            release_free_memory()
        finally:
            self._builder = None

    def _feed(self, worker: Worker, claimed: set[str]) -> None:
        """Give one worker batches until none is left. The files that some worker has are `claimed`."""
        batch: dict[str, int] = {}
        try:
            while batch := self._next_batch(claimed, batch):
                results = list(itertools.takewhile(lambda _: not self._closed, worker.parse(list(batch))))
                self._store.save_terms((each.path, each.record.checksum, each.terms) for each in results if each.terms)
                self._adopt([(each.path, each.record) for each in results], batch)
        except JadeError:
            # With no process to be had, a slow index is better than none.
            while batch := self._next_batch(claimed, batch):
                self._parse_here(batch)
        finally:
            worker.close()

    def _next_batch(self, claimed: set[str], last: Iterable[str]) -> dict[str, int]:
        with self._lock:
            claimed.difference_update(last)
            free = (each for each in self._pending.items() if each[0] not in claimed)
            batch = {} if self._closed else dict(itertools.islice(free, _BATCH))
            claimed.update(batch)
            return batch

    def _parse_here(self, paths: Iterable[str]) -> None:
        with self._lock:
            tickets = {path: self._pending[path] for path in paths if path in self._pending}
        records = []
        for path in tickets:
            stamp, data = disk.read(self._root, path)
            if data and is_indexed(path) and (decoded := decode(data, path)):
                try:
                    parsed = self.outline_of(path, data, decoded[0])
                except Exception:
                    # One file must not take every search down with it.
                    logging.getLogger("jade_mcp").exception("parsing %s failed", path)
                    parsed = UNPARSED
                records.append((path, record(stamp, data, parsed)))
            else:
                records.append((path, record(stamp, b"", _NOTHING)))
        self._adopt(records, tickets)

    def _adopt(self, records: list[tuple[str, Record]], tickets: Mapping[str, int]) -> None:
        with self._lock:
            current = [(path, parsed) for path, parsed in records if self._pending.get(path) == tickets[path]]
            for path, parsed in current:
                self._replace(path, parsed)
                del self._pending[path]
        self._store.save_records(current)

    def _replace(self, path: str, new: Record | None) -> None:
        old = self._records.get(path)
        before, after = (set(each.names.split("\n")) if each and each.names else set() for each in (old, new))
        for name in before - after:
            self._declared_in[name].remove(path)
            if not self._declared_in[name]:
                del self._declared_in[name]
        for name in after - before:
            self._declared_in.setdefault(name, []).append(path)
        if new:
            self._records[path] = new
        else:
            self._records.pop(path, None)
        self._cursor += 1
        self._updated.pop(path, None)
        self._updated[path] = self._cursor

    def outline_of(self, path: str, data: bytes, text: str) -> Outline:
        """`text` is what `data` decodes to."""
        key = path, checksum(data)
        known = self._records.get(path)
        if known and known.checksum == key[1] and data:
            return self._unpack(path, known)
        return self._remembered(key, lambda: parse(path, text))

    def _unpack(self, path: str, known: Record) -> Outline:
        return self._remembered((path, known.checksum), known.outline) if known.checksum else known.outline()

    def _remembered(self, key: tuple[str, int], produce: Callable[[], Outline]) -> Outline:
        with self._outlines_lock:
            if key in self._unpacked:
                self._unpacked.move_to_end(key)
                return self._unpacked[key]
        produced = produce()
        with self._outlines_lock:
            if key not in self._unpacked:
                self._unpacked[key] = produced
                self._unpacked_declarations += len(produced.declarations)
            while len(self._unpacked) > 1 and (
                len(self._unpacked) > _UNPACKED_OUTLINES or self._unpacked_declarations > _UNPACKED_DECLARATIONS
            ):
                self._unpacked_declarations -= len(self._unpacked.popitem(last=False)[1].declarations)
        return produced
