"""Between Jade's paths and offsets, and a server's addresses and positions."""

from __future__ import annotations

import os
import re

from jade_mcp.platform.paths import is_absolute, is_under, relative
from jade_mcp.semantics import lsp
from jade_mcp.semantics.server import LanguageServer, file_of
from jade_mcp.semantics.texts import Spot, Text, Texts
from jade_mcp.semantics.waiting import Declined, OffProtocol
from jade_mcp.syntax.embedding import within
from jade_mcp.workspace.positions import Lines, Span


class Addresses:
    """Translates places for one server. `base` is the folder in which it is shown the files: the root, or the stage."""

    def __init__(self, server: LanguageServer, texts: Texts) -> None:
        self.base = server.launch.root
        self._server, self._texts = server, texts
        self._bases = [str(folder) for folder in (server.adapter.stage, server.launch.root) if folder]
        # An alias is kept once given, so that a file is closed under the name that it was opened under.
        self._aliases: dict[str, str] = {}
        self._aliased: dict[str, str] = {}

    def uri(self, path: str) -> str:
        if path not in self._aliases and (text := self._texts.get(path)) and text.alias:
            self._aliases[path], self._aliased[text.alias] = text.alias, path
        return (self.base / self._aliases.get(path, path)).as_uri()

    def identify(self, path: str) -> lsp.TextDocumentIdentifier:
        return lsp.TextDocumentIdentifier(self.uri(path))

    def at(self, place: Spot) -> tuple[lsp.TextDocumentIdentifier, lsp.Position]:
        line, column = self.lines(place.path).to_lsp(place.offset, self._server.columns)
        return self.identify(place.path), lsp.Position(line, column)

    def path_of(self, uri: str) -> str:
        return self.relative(file_of(uri))

    def relative(self, file: str) -> str:
        """Relative inside the workspace, and absolute outside it."""
        if not is_absolute(file):
            return f"/{file}"
        for resolve in (os.path.normpath, os.path.realpath):
            for base in self._bases:
                if is_under(path := resolve(file), base):
                    inside = relative(path, base)
                    return self._aliased.get(inside, inside)
        return file

    def unstaged(self, message: str) -> str:
        """The message as it would read about the workspace itself."""
        return message.replace(self._bases[0], self._bases[-1])

    def span(self, path: str, where: lsp.Range) -> Span:
        if where.end < where.start:
            raise OffProtocol(self._server.name)
        lines, unit = self.lines(path), self._server.columns
        return Span(*(lines.from_lsp(side.line, side.character, unit) for side in (where.start, where.end)))

    def is_false_alarm(self, path: str, item: lsp.Diagnostic) -> bool:
        """Whether the server objects only because it was shown embedded code without the rest of its file."""
        if not (inner := self._text(path).embedded):
            return False
        offset = self.span(path, item.range).start
        # A block that is left open is reported where it ends, or at the end of the file.
        in_code = offset >= len(inner.code.rstrip()) > 0 and not inner.served[offset:].strip()
        in_code = in_code or any(start <= offset <= end for start, end in inner.blocks)
        return not in_code or within(inner.loose, offset) or bool(re.search(inner.false_alarms, item.message))

    def lines(self, path: str) -> Lines:
        return self._text(path).served_lines

    def _text(self, path: str) -> Text:
        text = self._texts.get(path)
        if not text:
            raise Declined(f"{self._server.name} refers to {path}, which cannot be read")
        return text
