"""The text of the files, as a server is shown it."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from jade_mcp.syntax.embedding import Embedded, embedded
from jade_mcp.syntax.language import Language, language_named, language_of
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


def language_in(workspace: Workspace, path: str, text: str | None = None) -> Language | None:
    """A file with no extension is known by its `#!` line, which is read from the disk unless `text` is given."""
    if (language := language_of(path)) or "." in path.rpartition("/")[2]:
        return language
    if text is None and (source := workspace.peek(path)):
        text = source.text
    return language_of(path, text or "")


class Text:
    """A file as the server sees it. Masking keeps every offset, and keeps the server's lines equal to Jade's.

    Of a file that embeds its code the server sees only that code, unless it takes such a file `whole`.
    """

    def __init__(self, path: str, text: str, data: bytes | None = None, whole: bool = True) -> None:
        self.path, self.text, self.data, self._whole = path, text, data, whole

    @cached_property
    def differs_on_disk(self) -> bool:
        """Whether a server that reads the file itself gets other bytes, as with a BOM or a legacy encoding."""
        return self.data is not None and not self.alias and self.data != self.masked.encode()

    @cached_property
    def embedded(self) -> Embedded | None:
        return None if self._whole else embedded(self.path, self.text)

    @cached_property
    def language(self) -> Language | None:
        return language_named(self.embedded.language) if self.embedded else language_of(self.path, self.text[:200])

    @property
    def alias(self) -> str:
        """The name under which the server is shown a file whose own name does not tell its language, if it is one."""
        is_plain = not self.embedded and language_of(self.path)
        return "" if is_plain or not self.language else f"{self.path}.jade{self.language.extensions[0]}"

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.text)

    @cached_property
    def masked(self) -> str:
        return _one_kind_of_line(self.embedded.served) if self.embedded else self.lines.text

    @cached_property
    def lines(self) -> Lines:
        return Lines(_one_kind_of_line(self.text))

    @cached_property
    def served_lines(self) -> Lines:
        return Lines(self.masked) if self.embedded else self.lines


def _one_kind_of_line(text: str) -> str:
    return printable(_LONE_CR.sub(" ", text) if "\r" in text else text)


class Texts:
    """The disk with `drafts` laid over it. A file is read once between one `lay_over` and the next."""

    def __init__(self, workspace: Workspace, server_reads_disk: bool, takes_whole: Callable[[str], bool]) -> None:
        self._takes_whole = takes_whole
        self.drafts: Overlay = {}
        self._workspace, self._server_reads_disk = workspace, server_reads_disk
        self._read: dict[str, Text | None] = {}
        # What has been worked out about a text holds for as long as the disk has the same bytes.
        self._earlier: dict[str, Text | None] = {}

    def get(self, path: str) -> Text | None:
        if path not in self._read:
            source, text = self._workspace.peek(path), self._earlier.pop(path, None)
            if source and not (text and text.data == source.data):
                text = Text(path, source.text, source.data, self._takes_whole(path))
            self._read[path] = text if source else None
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
        self._earlier, self._read = self._read, {}
        on_disk = self.of(overlay)
        self.drafts = {
            path: text for path, text in overlay.items() if text != on_disk.get(path) or self.is_misread(path)
        }
        for path, text in self.drafts.items():
            self._read[path] = None if text is None else Text(path, text, whole=self._takes_whole(path))
