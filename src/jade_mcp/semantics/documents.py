"""Keeps one server's picture of the files equal to the disk, or to a draft of it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from jade_mcp.index.roles import is_installed
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute
from jade_mcp.semantics import lsp
from jade_mcp.semantics.addresses import Addresses
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.server import LanguageServer
from jade_mcp.semantics.texts import Overlay, Texts, language_in
from jade_mcp.syntax.language import language_of
from jade_mcp.workspace.workspace import Workspace

# Servers check every open file again after each change, so few are left open.
_LEFT_OPEN = 6
CANARY = re.compile(r"jade_canary_\d+_")


class _Open(NamedTuple):
    text: str
    trailer: str  # a line that only the server's copy has
    version: int
    saved: bool


class Documents:
    """The files that one server has open, and what it has been told of the rest."""

    def __init__(self, server: LanguageServer, family: Family, workspace: Workspace) -> None:
        self.server, self.family = server, family
        self._language_ids = {**family.language_ids, **server.adapter.language_ids}
        self.texts = Texts(workspace, server.adapter.stage is not None, self.takes_whole)
        self.addresses = Addresses(server, self.texts)
        self.open: dict[str, _Open] = {}
        # Each file's last diagnostics, kept until anything that the server could know of changes.
        self.reported: dict[str, Sequence[lsp.Diagnostic]] = {}
        # Open files whose new text the server has not been seen to take in.
        self.altered: set[str] = set()
        # Files that changed on disk since the last check of saved files was asked for.
        self.unsaved: set[str] = set()
        # Texts that are open in place of the real ones, until the next `sync`.
        self._abridged: Mapping[str, str] = {}
        self._workspace = workspace
        self._cursor = workspace.files.cursor
        self._known = set(workspace.files.paths())
        self._versions = itertools.count(1)

    def is_outside(self, path: str) -> bool:
        """Whether the file is not the project's own. An installed package is outside, even under the root."""
        return is_absolute(path) or (is_installed(path) and path not in self._workspace.files)

    def serves(self, path: str, text: str | None = None) -> bool:
        language = language_in(self._workspace, path, self.texts.drafts.get(path) if text is None else text)
        return language is not None and not {language.name, language.guest}.isdisjoint(self.family.language_ids)

    def takes_whole(self, path: str) -> bool:
        """Whether the server reads this kind of file itself. If not, it is shown only the code inside."""
        language = language_of(path)
        return language is None or language.name in self._language_ids

    def sync(self, deadline: Deadline, overlay: Overlay | None = None, written: Iterable[str] = ()) -> None:
        """Tell the server of all that changed on disk, `written` among it, and replace the last overlay."""
        self._close(*self._abridged)
        self._abridged = {}
        adapter, texts = self.server.adapter, self.texts
        adapter.before_sync(deadline)
        self._cursor, noticed = self._workspace.files.changes_since(self._cursor)
        texts.lay_over({path: text for path, text in (overlay or {}).items() if self.serves(path, text)})
        # An open file may be ignored, and so unwatched.
        changed = sorted({*noticed, *written, *filter(self._changed_while_open, self.open)})
        base = adapter.stage if adapter.stage and texts.drafts else self._workspace.root
        if base != self.addresses.base:
            self._close(*self.open)
            self.addresses.base, self.reported = base, {}
        # In this order: the stage must exist before a file on it is opened, and a deleted file is closed first.
        masked = {path: text.masked if (text := texts.get(path)) else None for path in texts.drafts}
        events = [*map(self._event, changed), *adapter.restage(masked, changed)]
        for path in dict.fromkeys([*self.open, *texts.drafts]):
            self.update(path)
        if events:
            self.reported = {}
            adapter.announce(events)
        if self.server.spec.check_on_save:
            self.unsaved.update(filter(self.serves, changed))
        if any(map(self._is_header, changed)):
            self._forget_includers()
        self.add(texts.drafts)
        adapter.after_sync(deadline)

    def abridge(self, texts: Mapping[str, str]) -> None:
        """Open these files with these texts, if at all. Only for a server that imports a file from the disk."""
        self._abridged = {path: text for path, text in texts.items() if path not in self.open}

    def show(self, paths: Iterable[str]) -> None:
        """Have `paths` open, and few files besides."""
        wanted = dict.fromkeys(paths)
        others = [path for path in self.open if path not in wanted and path not in self.texts.drafts]
        self._close(*others[:-_LEFT_OPEN])
        self.add(wanted)

    def add(self, paths: Iterable[str]) -> None:
        for path in self.headers_first(paths):
            self.update(path)
            if path in self.open:
                self.open[path] = self.open.pop(path)

    def headers_first(self, paths: Iterable[str]) -> list[str]:
        return sorted(paths, key=lambda path: not self._is_header(path))

    def plant_canary(self, path: str, fresh: bool) -> str:
        """Add a line with one error to the server's copy, and give its name. A `fresh` one was never reported before.

        A report that names it is about this very text, and proves that the server checks the file at all.
        """
        self.add([path])
        planted = CANARY.search(self.open[path].trailer)
        if not self.family.canary or (planted and not fresh):
            return planted[0] if planted else ""
        name = f"jade_canary_{next(self._versions)}_"
        self.update(path, self.family.canary.replace("{name}", name))
        return name

    def remove_trailers(self) -> None:
        """Some servers decline to work on code with errors, such as a canary."""
        for path in [path for path, document in self.open.items() if document.trailer]:
            self.update(path, "")
        self.add(self.texts.drafts)

    def trailer_line(self, path: str) -> int:
        return self.addresses.lines(path).text.count("\n") + 3

    def update(self, path: str, trailer: str | None = None) -> None:
        """Open the file or send its new text, with `trailer` or else the one that it has."""
        text, document, drafted = self.texts.get(path), self.open.get(path), path in self.texts.drafts
        if text is None and not drafted:
            self._close(path)
            return
        # The protocol cannot hide a file that is on disk. An empty one is the nearest thing.
        masked = self._abridged.get(path) or (text.masked if text else "")
        if trailer is None:
            trailer = document.trailer if document else ""
        if document and (document.text, document.trailer) == (masked, trailer):
            return
        if (document.text != masked) if document else drafted:
            self.reported = {}
            self.altered.add(path)
        if self._is_header(path):
            self._forget_includers()
            self._close(path)
            document = None
        self.open[path] = _Open(masked, trailer, version := next(self._versions), not drafted)
        if trailer:
            masked += f"\n\n{trailer}\n"
        client, uri = self.server.client, self.addresses.uri(path)
        if document:
            identity = lsp.VersionedTextDocumentIdentifier(version, uri)
            whole = lsp.TextDocumentContentChangeWholeDocument(masked)
            client.text_document_did_change(lsp.DidChangeTextDocumentParams(identity, [whole]))
        else:
            language, ids = text.language if text else language_of(path), self._language_ids
            language_id = ids.get(language.name if language else "", next(iter(ids.values())))
            opened = lsp.TextDocumentItem(uri, language_id, version, masked)
            client.text_document_did_open(lsp.DidOpenTextDocumentParams(opened))

    def _close(self, *paths: str) -> None:
        for path in filter(self.open.get, paths):
            self.altered.discard(path)
            document, text = self.open.pop(path), self.texts.get(path)
            if not text or text.masked != document.text:
                self.reported = {}
            self.server.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.addresses.identify(path)))

    def _changed_while_open(self, path: str) -> bool:
        document, text = self.open[path], self.texts.get(path)
        return document.saved and path not in self.texts.drafts and (not text or text.masked != document.text)

    def _is_header(self, path: str) -> bool:
        return path.endswith(self.server.spec.headers)

    def _forget_includers(self) -> None:
        self._close(*itertools.filterfalse(self._is_header, self.open))

    def _event(self, path: str) -> lsp.FileEvent:
        file = self._workspace.root / path
        if file.exists():
            kind = lsp.FileChangeType.Changed if path in self._known else lsp.FileChangeType.Created
            self._known.add(path)
        else:
            kind = lsp.FileChangeType.Deleted
            self._known.discard(path)
        return lsp.FileEvent(file.as_uri(), kind)
