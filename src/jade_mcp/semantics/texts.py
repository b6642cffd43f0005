"""The text of the files, as a server is shown it."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.positions import Lines
from jade_mcp.workspace.text import printable
from jade_mcp.workspace.workspace import Workspace

# Texts that stand in for the disk's; None is a file that has gone.
Overlay = Mapping[str, str | None]

_LONE_CR = re.compile(r"\r(?!\n)")


class Spot(NamedTuple):
    """An offset in a file. The path is absolute, and the offset 0, for a file outside the workspace."""

    path: str
    offset: int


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


class Texts:
    """The disk with `drafts` laid over it. A file is read once between one `lay_over` and the next."""

    def __init__(self, workspace: Workspace, server_reads_disk: bool) -> None:
        self.drafts: Overlay = {}
        self._workspace, self._server_reads_disk = workspace, server_reads_disk
        self._read: dict[str, Text | None] = {}

    def get(self, path: str) -> Text | None:
        if path not in self._read:
            source = self._workspace.peek(path)
            self._read[path] = Text(path, source.text, source.data) if source else None
        return self._read[path]

    def of(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: text.text for path in paths if (text := self.get(path))}

    def outline(self, path: str) -> Outline:
        text = self.get(path)
        return text.outline if text else Outline(())

    def declared_at(self, place: Spot) -> Declaration | None:
        return next((each for each in self.outline(place.path).declarations if each.name_start == place.offset), None)

    def is_misread(self, path: str) -> bool:
        """Whether the server finds a name at another offset when it imports the file than when the file is open."""
        return bool(self._server_reads_disk and (text := self.get(path)) and text.differs_on_disk)

    def lay_over(self, overlay: Overlay) -> None:
        """Start afresh. Of `overlay`, only what the server would not find on disk counts as a draft."""
        self._read = {}
        on_disk = self.of(overlay)
        self.drafts = {
            path: text for path, text in overlay.items() if text != on_disk.get(path) or self.is_misread(path)
        }
        self._read |= {path: None if text is None else Text(path, text) for path, text in self.drafts.items()}
