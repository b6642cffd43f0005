"""Between Jade's paths and offsets, and a server's addresses and positions."""

from __future__ import annotations

import os

from jade_mcp.platform.paths import is_under
from jade_mcp.semantics import lsp
from jade_mcp.semantics.server import LanguageServer, file_of
from jade_mcp.semantics.texts import Spot, Texts
from jade_mcp.semantics.waiting import Declined, OffProtocol
from jade_mcp.workspace.positions import Lines, Span


class Addresses:
    """Translates places for one server. `base` is the folder in which it is shown the files: the root, or the stage."""

    def __init__(self, server: LanguageServer, texts: Texts) -> None:
        self.base = server.launch.root
        self._server, self._texts = server, texts
        self._bases = [str(folder) for folder in (server.adapter.stage, server.launch.root) if folder]

    def uri(self, path: str) -> str:
        return (self.base / path).as_uri()

    def identify(self, path: str) -> lsp.TextDocumentIdentifier:
        return lsp.TextDocumentIdentifier(self.uri(path))

    def at(self, place: Spot) -> tuple[lsp.TextDocumentIdentifier, lsp.Position]:
        line, column = self.lines(place.path).to_lsp(place.offset, self._server.columns)
        return self.identify(place.path), lsp.Position(line, column)

    def path_of(self, uri: str) -> str:
        return self.relative(file_of(uri))

    def relative(self, file: str) -> str:
        """Relative inside the workspace, and absolute outside it."""
        if not file.startswith("/"):
            return f"/{file}"
        for resolve in (os.path.normpath, os.path.realpath):
            for base in self._bases:
                if is_under(path := resolve(file), base):
                    return os.path.relpath(path, base)
        return file

    def unstaged(self, message: str) -> str:
        """The message as it would read about the workspace itself."""
        return message.replace(self._bases[0], self._bases[-1])

    def span(self, path: str, where: lsp.Range) -> Span:
        if where.end < where.start:
            raise OffProtocol(self._server.name)
        lines, unit = self.lines(path), self._server.columns
        return Span(*(lines.from_lsp(side.line, side.character, unit) for side in (where.start, where.end)))

    def lines(self, path: str) -> Lines:
        text = self._texts.get(path)
        if not text:
            raise Declined(f"{self._server.name} refers to {path}, which cannot be read")
        return text.lines
