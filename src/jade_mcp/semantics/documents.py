"""Keeps one server's picture of the files equal to the disk, or to a draft of it."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jade_mcp.errors import Unavailable
from jade_mcp.languages.python.stage import Beacon, build_stage
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.server import LanguageServer, file_of
from jade_mcp.semantics.waiting import Declined
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.positions import Lines, Span
from jade_mcp.workspace.text import printable
from jade_mcp.workspace.workspace import Workspace

# Texts that stand in for the disk's; None is a file that has gone.
Overlay = Mapping[str, str | None]

_LONE_CR = re.compile(r"\r(?!\n)")
_CANARY = re.compile(r"jade_canary_\d+_")
_CREATED, _CHANGED, _DELETED = 1, 2, 3
# Servers check every open file again after each change, so few are left open.
_LEFT_OPEN = 6


class Spot(NamedTuple):
    """An offset in a file. The path is absolute, and the offset 0, for a file outside the workspace."""

    path: str
    offset: int


@dataclass
class _Open:
    text: str
    trailer: str
    version: int
    saved: bool


class Text:
    """A file as the server sees it. Masking keeps every offset, and keeps the server's lines equal to Jade's."""

    def __init__(self, path: str, text: str, data: bytes | None = None) -> None:
        self.path, self.text, self._data = path, text, data

    @property
    def differs_on_disk(self) -> bool:
        """Whether a server that reads the file itself gets other bytes, as with a BOM or a legacy encoding."""
        return self._data is not None and self._data != self.masked.encode()

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.text)

    @cached_property
    def masked(self) -> str:
        return printable(_LONE_CR.sub(" ", self.text) if "\r" in self.text else self.text)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.masked)


class Documents:
    def __init__(self, server: LanguageServer, family: Family, workspace: Workspace) -> None:
        self.server, self.family = server, family
        # Each file's last diagnostics, kept until anything that the server could know of changes.
        self.reported: dict[str, list[Any]] = {}
        # Open files whose new text the server has not been seen to take in.
        self.altered: set[str] = set()
        # How many checks of saved files must have begun for the last save to be covered.
        self.checks_due = 1
        self._workspace = workspace
        # The folder in which the server is shown the files: the root, or the stage.
        self._base = workspace.root
        self._stage = server.stage
        self._staged: Overlay | None = None
        self._stale_on_stage: set[str] = set()
        self._beacon = Beacon(server, server.scratch / "beacon") if server.spec.imports_from_disk else None
        self._unsaved: set[str] = set()
        self._cursor = workspace.files.cursor
        self._known = set(workspace.files.paths())
        self._open: dict[str, _Open] = {}
        self._overlay: Overlay = {}
        self._texts: dict[str, Text | None] = {}
        self._numbers = itertools.count(1)

    @property
    def drafted(self) -> bool:
        return bool(self._overlay)

    def serves(self, path: str) -> bool:
        language = language_of(path)
        return language is not None and language.name in self.family.language_ids

    def text(self, path: str) -> Text | None:
        """Read once between one `sync` and the next."""
        if path not in self._texts:
            if path in self._overlay:
                text = self._overlay[path]
                self._texts[path] = None if text is None else Text(path, text)
            else:
                source = self._workspace.peek(path)
                self._texts[path] = Text(path, source.text, source.data) if source else None
        return self._texts[path]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: text.text for path in paths if (text := self.text(path))}

    def sync(self, deadline: Deadline, overlay: Overlay | None = None, written: Iterable[str] = ()) -> None:
        """Tell the server of all that changed on disk, `written` among it, and replace the last overlay."""
        if self._beacon:
            self._beacon.start(deadline)
        self._cursor, changed = self._workspace.files.changes_since(self._cursor)
        changed = {*changed, *written}
        self._overlay, self._texts = {}, {}
        self._overlay = {
            path: text
            for path, text in (overlay or {}).items()
            if self.serves(path) and (text != self.texts([path]).get(path) or self._misread(path))
        }
        self._texts = {path: text for path, text in self._texts.items() if path not in self._overlay}
        # An open file may be ignored, and so unwatched.
        saved = {path: each.text for path, each in self._open.items() if each.saved and path not in self._overlay}
        changed |= {path for path, sent in saved.items() if not (now := self.text(path)) or now.masked != sent}
        self._move_to(self._stage if self._beacon and self._overlay else self._workspace.root)
        # In this order: the stage must exist before a file on it is opened, and a deleted file is closed first.
        events = self._events(sorted(changed))
        for path in dict.fromkeys([*self._open, *self._overlay]):
            self._update(path)
        self._announce(events, changed)
        if any(path.endswith(self.server.spec.headers) for path in changed):
            self._forget_includers()
        self.add(self._overlay)
        if self._beacon:
            self._beacon.wait(deadline)

    def even_out(self, paths: Iterable[str], deadline: Deadline) -> None:
        """Make sure that the server finds a name at the same offset in a file whether it is open or imported."""
        if odd := self.texts(filter(self._misread, paths)):
            self.sync(deadline, {**self._overlay, **odd})

    def show(self, paths: Iterable[str]) -> None:
        """Have `paths` open, and few files besides."""
        wanted = dict.fromkeys(paths)
        others = [path for path in self._open if path not in wanted and path not in self._overlay]
        for path in others[:-_LEFT_OPEN]:
            self._close(path)
        self.add(wanted)

    def add(self, paths: Iterable[str]) -> None:
        for path in self.headers_first(paths):
            self._update(path)
            if path in self._open:
                self._open[path] = self._open.pop(path)

    def headers_first(self, paths: Iterable[str]) -> list[str]:
        return sorted(paths, key=lambda path: not path.endswith(self.server.spec.headers))

    def outline(self, path: str) -> Outline:
        text = self.text(path)
        return text.outline if text else Outline(())

    def save(self) -> None:
        """Start the check of saved files. It comes last, since rust-analyzer drops a save that a change follows."""
        if self._unsaved:
            self.checks_due = self.server.checks_begun + 1
            # A deleted file starts no check, but the open files that used it do.
            for path in filter(self.text, dict.fromkeys([*sorted(self._unsaved), *self._open])):
                self.server.notify("textDocument/didSave", self.identify(path))
        self._unsaved.clear()

    def unmark(self) -> None:
        """Take out every canary: some servers decline to work on code with errors."""
        for path in [path for path, document in self._open.items() if document.trailer]:
            self._update(path, "")
        self.add(self._overlay)

    def mark(self, path: str, fresh: bool) -> str:
        """Plant a canary in an open file, and give its name. A `fresh` one has never been reported before."""
        self.add([path])
        planted = _CANARY.search(self._open[path].trailer)
        if not self.family.canary or (planted and not fresh):
            return planted[0] if planted else ""
        name = f"jade_canary_{next(self._numbers)}_"
        self._update(path, self.family.canary.replace("{name}", name))
        return name

    def append(self, path: str, line: str) -> dict[str, Any]:
        """Add a line to the server's copy of a file, until `unmark`, and give the position of its last character."""
        self._update(path, line)
        column = Lines(line).to_lsp(len(line) - 1, self.server.columns)[1]
        return {**self.identify(path), "position": {"line": self.trailer_line(path) - 1, "character": column}}

    def trailer_line(self, path: str) -> int:
        """Where a canary or an appended line is."""
        return self._lines(path).text.count("\n") + 3

    def version(self, path: str) -> int:
        return self._open[path].version

    def uri(self, path: str) -> str:
        return (self._base / path).as_uri()

    def identify(self, path: str) -> dict[str, Any]:
        return {"textDocument": {"uri": self.uri(path)}}

    def position(self, place: Spot) -> dict[str, int]:
        line, character = self._lines(place.path).to_lsp(place.offset, self.server.columns)
        return {"line": line, "character": character}

    def at(self, place: Spot) -> dict[str, Any]:
        return {**self.identify(place.path), "position": self.position(place)}

    def path_of(self, uri: str) -> str:
        return self.relative(file_of(uri))

    def relative(self, file: str) -> str:
        """Relative inside the workspace, and absolute outside it."""
        if not file.startswith("/"):
            return f"/{file}"
        for resolve in (os.path.normpath, os.path.realpath):
            for base in (self._stage, self._workspace.root):
                if (path := Path(resolve(file))).is_relative_to(base):
                    return str(path.relative_to(base))
        return file

    def unstaged(self, message: str) -> str:
        """The message as it would read about the workspace itself."""
        return message.replace(str(self._stage), str(self._workspace.root))

    def span(self, path: str, where: Mapping[str, Any]) -> Span:
        lines, unit = self._lines(path), self.server.columns
        start, end = ((where[side]["line"], where[side]["character"]) for side in ("start", "end"))
        if min(*start, *end) < 0 or end < start:
            raise ValueError(where)
        return Span(lines.from_lsp(*start, unit), lines.from_lsp(*end, unit))

    @contextlib.contextmanager
    def reading_reply(self) -> Iterator[None]:
        """Turns a reply of the wrong shape into a refusal."""
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise Declined(f"{self.server.name} sent a reply that breaks the protocol") from error

    def _lines(self, path: str) -> Lines:
        text = self.text(path)
        if not text:
            raise Declined(f"{self.server.name} refers to {path}, which cannot be read")
        return text.lines

    def _update(self, path: str, trailer: str | None = None) -> None:
        text, document = self.text(path), self._open.get(path)
        if text is None and path not in self._overlay:
            self._close(path)
            return
        # The protocol cannot hide a file that is on disk. An empty one is the nearest thing.
        masked = text.masked if text else ""
        if trailer is None:
            trailer = document.trailer if document else ""
        if document and (document.text, document.trailer) == (masked, trailer):
            return
        if (document.text != masked) if document else (path in self._overlay):
            self.reported = {}
            self.altered.add(path)
        if path.endswith(self.server.spec.headers):
            self._forget_includers()
            self._close(path)
            document = None
        self._open[path] = _Open(masked, trailer, version := next(self._numbers), path not in self._overlay)
        if trailer:
            masked += f"\n\n{trailer}\n"
        identity = {"uri": self.uri(path), "version": version}
        if document:
            change = {"textDocument": identity, "contentChanges": [{"text": masked}]}
            self.server.notify("textDocument/didChange", change)
        else:
            language, ids = language_of(path, masked[:200]), self.family.language_ids
            language_id = ids.get(language.name if language else "", next(iter(ids.values())))
            opened = {**identity, "languageId": language_id, "text": masked}
            self.server.notify("textDocument/didOpen", {"textDocument": opened})

    def _close(self, path: str) -> None:
        if document := self._open.pop(path, None):
            self.altered.discard(path)
            text = self.text(path)
            if not text or text.masked != document.text:
                self.reported = {}
            self.server.notify("textDocument/didClose", self.identify(path))

    def _misread(self, path: str) -> bool:
        return bool(self._beacon and (text := self.text(path)) and text.differs_on_disk)

    def _forget_includers(self) -> None:
        for path in [path for path in self._open if not path.endswith(self.server.spec.headers)]:
            self._close(path)

    def _move_to(self, base: Path) -> None:
        if base != self._base:
            for path in list(self._open):
                self._close(path)
            self._base, self.reported = base, {}

    def _events(self, paths: list[str]) -> list[dict[str, Any]]:
        changes = [self._event(self._workspace.root, path) for path in paths]
        self._stale_on_stage.update(paths if self._staged is not None else ())
        if self._base == self._stage and (self._stale_on_stage or self._staged != self._overlay):
            changes += self._restage()
        return changes

    def _announce(self, changes: list[dict[str, Any]], paths: Iterable[str]) -> None:
        if not changes:
            return
        if self._beacon:
            changes.append({"uri": self._beacon.advance(), "type": _CHANGED})
        self.reported = {}
        self.server.notify("workspace/didChangeWatchedFiles", {"changes": changes})
        if self.server.spec.check_on_save:
            self._unsaved.update(filter(self.serves, paths))

    def _restage(self) -> list[dict[str, Any]]:
        root = self._workspace.root
        masked = {path: text.masked if (text := self.text(path)) else None for path in self._overlay}
        try:
            build_stage(root, self._stage, masked)
        except OSError as error:
            raise Unavailable(f"cannot show {self.server.name} the draft: {error.strerror}") from error
        differing = {*self._stale_on_stage, *(self._staged or ()), *self._overlay}
        self._staged, self._stale_on_stage = self._overlay, set()
        # Announced as new, since a file may have come or gone and the server remembers failed imports.
        kinds = {path: _CREATED if (self._stage / path).exists() else _DELETED for path in sorted(differing)}
        return [{"uri": self.uri(path), "type": kind} for path, kind in kinds.items()]

    def _event(self, base: Path, path: str) -> dict[str, Any]:
        if (base / path).exists():
            kind = _CHANGED if path in self._known else _CREATED
            self._known.add(path)
        else:
            kind = _DELETED
            self._known.discard(path)
        return {"uri": (base / path).as_uri(), "type": kind}
