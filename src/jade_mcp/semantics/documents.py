"""Keeps one server's picture of the files equal to the disk, or to a draft of it."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from jade_mcp.languages.registry import language_of
from jade_mcp.languages.servers.spec import Family
from jade_mcp.semantics.server import LanguageServer, file_of
from jade_mcp.semantics.waiting import Declined
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.positions import Lines, Span
from jade_mcp.workspace.text import printable
from jade_mcp.workspace.workspace import Workspace

# Texts that stand in for the disk's; None is a file that has gone.
Overlay = Mapping[str, str | None]

_LONE_CR = re.compile(r"\r(?!\n)")
_CREATED, _CHANGED, _DELETED = 1, 2, 3
# Servers check every open file again after each change, so few are left open.
_LEFT_OPEN = 6


class Place(NamedTuple):
    """An offset in a file. The path is absolute, and the offset 0, for a file outside the workspace."""

    path: str
    offset: int


@dataclass
class _Open:
    text: str
    canary: str
    version: int


class Text:
    """A file as the server sees it. Masking keeps every offset, and keeps the server's lines equal to Jade's."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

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
        # How many checks of saved files must have begun for the last save to be covered.
        self.checks_due = 1
        self._workspace = workspace
        self._root = f"{workspace.root}/".replace("//", "/")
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
            else:
                source = self._workspace.peek(path)
                text = source.text if source else None
            self._texts[path] = None if text is None else Text(path, text)
        return self._texts[path]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: text.text for path in paths if (text := self.text(path))}

    def sync(self, overlay: Overlay | None = None, written: Iterable[str] = ()) -> None:
        """Tell the server of all that changed on disk, `written` among it, and replace the last overlay."""
        self._cursor, changed = self._workspace.files.changes_since(self._cursor)
        changed = {*changed, *written}
        self._overlay = {path: text for path, text in (overlay or {}).items() if self.serves(path)}
        self._texts = {}
        for path in dict.fromkeys([*self._open, *self._overlay]):
            self._update(path)
        if changed:
            self._announce(sorted(changed))

    def show(self, paths: Iterable[str]) -> None:
        """Have `paths` open, and few files besides."""
        wanted = dict.fromkeys(paths)
        others = [path for path in self._open if path not in wanted and path not in self._overlay]
        for path in others[:-_LEFT_OPEN]:
            self._close(path)
        self.add(wanted)

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._update(path)
            if path in self._open:
                self._open[path] = self._open.pop(path)

    def outline(self, path: str) -> Outline:
        text = self.text(path)
        return text.outline if text else Outline(())

    def unmark(self) -> None:
        """Take out every canary: some servers decline to work on code with errors."""
        for path in [path for path, document in self._open.items() if document.canary]:
            self._update(path, "")

    def mark(self, path: str, fresh: bool) -> str:
        """Plant a canary in an open file, and give its name. A `fresh` one has never been reported before."""
        if self.family.canary and (fresh or not self._open[path].canary):
            self._update(path, f"jade_canary_{next(self._numbers)}_")
        return self._open[path].canary

    def version(self, path: str) -> int:
        return self._open[path].version

    def uri(self, path: str) -> str:
        return (self._workspace.root / path).as_uri()

    def identify(self, path: str) -> dict[str, Any]:
        return {"textDocument": {"uri": self.uri(path)}}

    def position(self, place: Place) -> dict[str, int]:
        line, character = self._lines(place.path).to_lsp(place.offset, self.server.columns)
        return {"line": line, "character": character}

    def at(self, place: Place) -> dict[str, Any]:
        return {**self.identify(place.path), "position": self.position(place)}

    def path_of(self, uri: str) -> str:
        return self.relative(file_of(uri))

    def relative(self, file: str) -> str:
        """Relative inside the workspace, and absolute outside it."""
        file = os.path.normpath(file)
        if file.startswith("/") and not file.startswith(self._root):
            file = os.path.realpath(file)
        return file.removeprefix(self._root) if file.startswith("/") else f"/{file}"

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

    def _update(self, path: str, canary: str | None = None) -> None:
        text, document = self.text(path), self._open.get(path)
        if text is None and path not in self._overlay:
            self._close(path)
            return
        # The protocol cannot hide a file that is on disk. An empty one is the nearest thing.
        masked = text.masked if text else ""
        if canary is None:
            canary = document.canary if document else ""
        if document and (document.text, document.canary) == (masked, canary):
            return
        if (document.text != masked) if document else (path in self._overlay):
            self.reported = {}
        self._open[path] = _Open(masked, canary, version := next(self._numbers))
        if canary:
            masked += "\n\n" + self.family.canary.replace("{name}", canary) + "\n"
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
            text = self.text(path)
            if not text or text.masked != document.text:
                self.reported = {}
            self.server.notify("textDocument/didClose", self.identify(path))

    def _announce(self, paths: list[str]) -> None:
        changes = []
        for path in paths:
            if (self._workspace.root / path).exists():
                kind = _CHANGED if path in self._known else _CREATED
                self._known.add(path)
            else:
                kind = _DELETED
                self._known.discard(path)
            changes.append({"uri": self.uri(path), "type": kind})
        self.reported = {}
        self.server.notify("workspace/didChangeWatchedFiles", {"changes": changes})
        if self.server.spec.check_on_save:
            for path in filter(self.serves, paths):
                self.checks_due = self.server.checks_begun + 1
                self.server.notify("textDocument/didSave", self.identify(path))
